package skills

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

const (
	maxFiles = 2000
	maxBytes = 50 << 20

	// A scan passes over the folders whose names begin with a dot, so work is done under these.
	draftPrefix    = ".draft-"
	replacedPrefix = ".replaced-"
	// abandonedAfter is the age from which a draft is taken to be left by a crash.
	abandonedAfter = time.Hour
)

// ErrExists means that a shelf already has a skill of that name.
var ErrExists = errors.New("is already installed")

// A Shelf is a folder of skills. It is made when the first is added.
type Shelf string

// Entries returns the shelf's skills, malformed ones included.
func (s Shelf) Entries() []Entry {
	_, entries := s.scan("", nil)
	return entries
}

// holding returns the shelf's entries of some name.
func (s Shelf) holding(name string) []Entry {
	return slices.DeleteFunc(s.Entries(), func(e Entry) bool { return !strings.EqualFold(e.Name, name) })
}

// Remove deletes a skill, and reports whether there was one. Of one that is linked in, only the link goes.
func (s Shelf) Remove(name string) (bool, error) {
	entries := s.holding(name)
	if len(entries) == 0 {
		return false, nil
	}
	root, err := os.OpenRoot(string(s))
	if err != nil {
		return false, err
	}
	defer root.Close()
	for _, e := range entries {
		folder := filepath.Base(e.listed)
		if err := errors.Join(discard(root, replacedPrefix+folder), discard(root, folder)); err != nil {
			return false, err
		}
	}
	return true, nil
}

// discard takes a folder out of use at once, if it exists, and then deletes it.
func discard(root *os.Root, name string) error {
	trash := draftPrefix + rand.Text()
	if err := root.Rename(name, trash); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncFolder(root, "."), root.RemoveAll(trash))
}

// put has fill write a draft of a skill's folder, and then moves that into place.
func (s Shelf) put(name string, replace bool, fill func(draft *os.Root) error) error {
	folder := name
	if same := s.holding(name); len(same) > 0 && !replace {
		return fmt.Errorf("the skill %s %w", same[0].Name, ErrExists)
	} else if len(same) > 0 {
		folder = strings.TrimPrefix(filepath.Base(same[0].listed), replacedPrefix)
	} else if exists(filepath.Join(string(s), name)) {
		return fmt.Errorf("%s is in the way: it holds something other than the skill %s", filepath.Join(string(s), name), name)
	}
	root, err := atomicfile.OpenFolder(string(s))
	if err != nil {
		return err
	}
	defer root.Close()
	sweep(root)

	draft := draftPrefix + rand.Text()
	defer func() { _ = root.RemoveAll(draft) }() // or else a later sweep does
	into, err := atomicfile.OpenFolder(filepath.Join(string(s), draft))
	if err != nil {
		return err
	}
	if err := errors.Join(fill(into), into.Close()); err != nil {
		return err
	}
	return swap(root, draft, folder)
}

// swap puts a draft in the place of a folder, if there is one. Between the two renames a scan still finds the old skill.
func swap(root *os.Root, draft, folder string) error {
	aside := replacedPrefix + folder
	if _, err := root.Lstat(folder); err == nil {
		if err := discard(root, aside); err != nil {
			return err
		}
		if err := root.Rename(folder, aside); err != nil {
			return err
		}
	}
	if err := root.Rename(draft, folder); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncFolder(root, "."), discard(root, aside))
}

func sweep(root *os.Root) {
	drafts, _ := fs.Glob(root.FS(), draftPrefix+"*") // the pattern is valid
	for _, draft := range drafts {
		if info, err := root.Lstat(draft); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = root.RemoveAll(draft) // it does no harm if it stays
		}
	}
}

// install copies the skill in a folder of fsys, with all its files.
func (s Shelf) install(fsys fs.FS, dir, folder string, replace bool) (*Skill, error) {
	files, err := survey(fsys, dir)
	if err != nil {
		return nil, err
	}
	skill, err := read(fsys, dir, folder)
	if err != nil {
		return nil, err
	}
	return skill, s.put(skill.Name, replace, func(draft *os.Root) error {
		for _, f := range files {
			if err := f.copy(fsys, dir, draft); err != nil {
				return fmt.Errorf("copy %q: %w", f.name, err)
			}
		}
		return nil
	})
}

type file struct {
	name string // in the skill's folder
	info fs.FileInfo
}

// clutter is what version control and archivers leave in a folder.
func clutter(name string) bool { return name == ".git" || name == "__MACOSX" || name == ".DS_Store" }

// survey lists a skill's files, unless there is one that must not be installed.
func survey(fsys fs.FS, dir string) (files []file, err error) {
	var total int64
	err = fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case clutter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case clutter(entry.Name()) || entry.IsDir():
			return nil
		case !entry.Type().IsRegular():
			return fmt.Errorf("%q is a link or a special file, and a skill may hold only plain files", name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		files = append(files, file{strings.TrimPrefix(name, dir+"/"), info})
		if total += info.Size(); info.Size() < 0 || info.Size() > maxBytes || total > maxBytes || len(files) > maxFiles {
			return fmt.Errorf("the skill is too large: it may have %d files and %d MiB", maxFiles, maxBytes>>20)
		}
		return nil
	})
	return files, err
}

func (f file) copy(fsys fs.FS, dir string, to *os.Root) error {
	content, err := fsys.Open(path.Join(dir, f.name))
	if err != nil {
		return err
	}
	defer content.Close()
	mode := atomicfile.Private
	if f.info.Mode()&0o111 != 0 {
		mode |= 0o100
	}
	// The one byte more lets an archive reach its end, where it checks the size and the checksum.
	return atomicfile.Replace(to, filepath.FromSlash(f.name), mode, io.LimitReader(content, f.info.Size()+1))
}
