package skills

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/tools"
)

// freshFor is how long prompts rely on a look at the folders. All else looks anew.
const freshFor = 2 * time.Second

//go:embed builtin
var builtins embed.FS

// A Place says whose a skill is.
type Place string

// The places, in the order in which they are searched.
const (
	Own     Place = "agent"
	Global  Place = "global"
	BuiltIn Place = "built-in"
)

// An Entry is a folder that holds a skill, or tries to.
type Entry struct {
	Name, Description string
	Place             Place
	// Dir is free of links. A built-in skill has none.
	Dir string
	// Problem is why the skill is skipped, if it is. Name is then that of its folder.
	Problem error

	listed string // its path in its shelf, which may be a link
	stamp  stamp
}

type stamp struct{ size, modified int64 }

// Load reads the whole skill.
func (e Entry) Load() (*Skill, error) {
	if e.Place == BuiltIn {
		return read(builtins, "builtin/"+e.Name, e.Name)
	}
	root, err := os.OpenRoot(e.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return read(root.FS(), ".", strings.TrimPrefix(filepath.Base(e.listed), replacedPrefix))
}

var builtInEntries = sync.OnceValue(func() (entries []Entry) {
	folders, _ := builtins.ReadDir("builtin") // embedded
	for _, folder := range folders {
		entries = append(entries, Entry{Name: folder.Name(), Place: BuiltIn}.described())
	}
	return entries
})

// described returns e with what its file says.
func (e Entry) described() Entry {
	var skill *Skill
	if skill, e.Problem = e.Load(); e.Problem == nil {
		e.Name, e.Description = strings.Clone(skill.Name), strings.Clone(skill.Description)
	}
	return e
}

// A Library is the skills of every agent. It is safe for concurrent use.
type Library struct {
	roots  string
	global Shelf
	log    *slog.Logger

	// appending makes one step of the check and the write in [Library.Append].
	appending sync.Mutex

	mu    sync.Mutex
	views map[string]*view // by root
}

// A view is what the agents of one root saw at some time. It does not change.
type view struct {
	at time.Time
	// seen has every folder's entry, and entries those that no other hides.
	seen, entries []Entry
	folders       []string
	index         string
}

// NewLibrary returns the library of the agents' roots in one folder and the global skills in another.
func NewLibrary(roots, global string, log *slog.Logger) *Library {
	return &Library{roots: roots, global: Shelf(global), log: log, views: map[string]*view{}}
}

// Shelf returns the folder into which the skills of an agent's root are installed.
func (l *Library) Shelf(root string) Shelf { return Shelf(filepath.Join(l.roots, root, "skills")) }

// Global returns the folder of the skills that all agents have.
func (l *Library) Global() Shelf { return l.global }

// Own returns the folders of an agent's own skills.
func (l *Library) Own(root string) []Shelf {
	return []Shelf{l.Shelf(root), Shelf(filepath.Join(l.roots, root, ".skill"))}
}

// List returns the first skill of each name, and the folders that are skipped.
func (l *Library) List(root string) []Entry { return slices.Clone(l.view(root, 0).entries) }

// Folders returns those that hold an agent's skills, free of links. Do not modify it.
func (l *Library) Folders(root string) []string { return l.view(root, freshFor).folders }

// Find returns the skill that a name means, in any letter case.
func (l *Library) Find(root, name string) (Entry, error) {
	problem := fmt.Errorf("there is no skill %.80q", name)
	for _, e := range l.view(root, 0).entries {
		switch {
		case !strings.EqualFold(e.Name, name):
		case e.Problem == nil:
			return e, nil
		default:
			problem = fmt.Errorf("the skill %s is malformed: %w", e.Name, e.Problem)
		}
	}
	return Entry{}, problem
}

// Load reads the skill that a name means.
func (l *Library) Load(root, name string) (*Skill, error) {
	e, err := l.Find(root, name)
	if err != nil {
		return nil, err
	}
	return e.Load()
}

func (l *Library) view(root string, maxAge time.Duration) *view {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.views[root]
	if old != nil && time.Since(old.at) < maxAge {
		return old
	}
	known := map[string]Entry{}
	if old != nil {
		for _, e := range old.seen {
			known[e.listed] = e
		}
	}
	v := &view{at: time.Now()}
	for _, shelf := range append(l.Own(root), l.global) {
		place := Own
		if shelf == l.global {
			place = Global
		}
		dir, entries := shelf.scan(place, known)
		v.folders, v.seen = append(v.folders, dir), append(v.seen, entries...)
		for _, e := range entries {
			if e.Problem == nil && filepath.Dir(e.Dir) != dir { // linked in
				v.folders = append(v.folders, e.Dir)
			}
			if before := known[e.listed]; e.Problem != nil && (before.Problem == nil || before.stamp != e.stamp) {
				l.log.Warn("a skill is skipped", "folder", e.listed, "why", e.Problem)
			}
		}
	}
	v.entries = unhidden(slices.Concat(v.seen, builtInEntries()))
	v.index = index(v.entries)
	l.views[root] = v
	return v
}

func unhidden(entries []Entry) []Entry {
	taken := map[string]bool{}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		name := strings.ToLower(e.Name)
		hidden := taken[name]
		taken[name] = hidden || e.Problem == nil
		return hidden && e.Problem == nil
	})
}

// scan returns where the shelf really is, and its entries. It reads only the files that are not known as they are.
func (s Shelf) scan(place Place, known map[string]Entry) (dir string, entries []Entry) {
	dir, err := tools.Resolve(string(s))
	if err != nil {
		return string(s), []Entry{{Name: filepath.Base(string(s)), Place: place, Problem: err, listed: string(s)}}
	}
	folders, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		entries = append(entries, Entry{Name: filepath.Base(dir), Place: place, Problem: err, listed: dir})
	}
	for _, folder := range folders {
		e := Entry{Name: folder.Name(), Place: place, listed: filepath.Join(dir, folder.Name())}
		if name, ok := strings.CutPrefix(e.Name, replacedPrefix); ok && !exists(filepath.Join(dir, name)) {
			e.Name = name // a crash came before its successor was in place
		}
		if e.Dir = e.listed; folder.Type()&fs.ModeSymlink != 0 {
			e.Dir, e.Problem = filepath.EvalSymlinks(e.listed)
		}
		if strings.HasPrefix(e.Name, ".") || folder.Type().IsRegular() {
			continue
		}
		if e.Problem == nil {
			e = e.refreshed(known[e.listed])
		}
		entries = append(entries, e)
	}
	return dir, entries
}

func (e Entry) refreshed(known Entry) Entry {
	_, info, err := statFile(os.DirFS(e.Dir), ".")
	if err != nil {
		e.Problem = err
		return e
	}
	if e.stamp = (stamp{info.Size(), info.ModTime().UnixNano()}); e.stamp == known.stamp && e.Dir == known.Dir {
		return known
	}
	return e.described()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
