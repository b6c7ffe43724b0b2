// Package workspace is the console's browser for the files under the agents' roots.
//
// Commands write there too, so nothing in it is trusted. Every access goes through an [os.Root].
// No link is followed, not even within the root, where one could lead from a chat's folder to
// another's or to the skills; and only plain files are opened.
package workspace

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var assets embed.FS

// Limits, in bytes.
const (
	maxText   = 2 << 20
	maxImage  = 10 << 20
	maxUpload = 100 << 20
	// maxEdit is what maxText can grow to in a form, where a line break takes six bytes.
	maxEdit = 6*maxText + 1<<10
)

// Config is what the browser works on.
type Config struct {
	// Roots is the folder that holds each agent's root.
	Roots  string
	Agents func() []store.Agent
}

type browser struct {
	Config
	// changing makes one step of a check and the write that relies on it.
	changing *sync.Mutex
}

// Area returns the pages.
func Area(c Config) web.Area {
	b := browser{c, new(sync.Mutex)}
	return web.Area{Files: assets, Routes: []web.Route{
		{Pattern: "GET /workspace", Serve: func(r *web.Request) error {
			return r.Redirect(place{root: cmp.Or(r.FormValue("root"), store.DefaultAgent), name: "."}.URL("view"), "")
		}},
		{Pattern: "GET /workspace/{root}/view/{path...}", Serve: b.at(b.view)},
		{Pattern: "GET /workspace/{root}/raw/{path...}", Serve: b.at(download)},
		{Pattern: "GET /workspace/{root}/move/{path...}", Serve: b.at(func(r *web.Request, p place) error { return r.Fragment("move", p) })},
		{Pattern: "POST /workspace/{root}/move/{path...}", Serve: b.changeAt(move)},
		{Pattern: "POST /workspace/{root}/save/{path...}", Serve: b.changeAt(save), MaxBody: maxEdit},
		{Pattern: "POST /workspace/{root}/create/{path...}", Serve: b.changeAt(create)},
		{Pattern: "POST /workspace/{root}/upload/{path...}", Serve: b.changeAt(upload), MaxBody: maxUpload},
		{Pattern: "POST /workspace/{root}/delete/{path...}", Serve: b.changeAt(remove)},
	}}
}

// A place is a name in an agent's root, where a file may or may not be.
type place struct {
	files *os.Root // nil if the root has not been made yet
	root  string
	name  string // clean, with slashes, and "." for the root itself
}

// URL returns the address of an action on the place.
func (p place) URL(action string) string {
	address := "/workspace/" + url.PathEscape(p.root) + "/" + action + "/"
	if p.name == "." {
		return address
	}
	return address + strings.ReplaceAll(url.PathEscape(p.name), "%2F", "/")
}

// Name returns the last part of Path.
func (p place) Name() string {
	if p.name == "." {
		return p.root
	}
	return visible(path.Base(p.name))
}

// Path returns the name in the root, fit to show.
func (p place) Path() string { return visible(p.name) }

func visible(name string) string { return text.Visible(strings.ToValidUTF8(name, "\uFFFD")) }

// Above returns the folders that lead to the place, the root first.
func (p place) Above() []place {
	if p.name == "." {
		return nil
	}
	return append(p.parent().Above(), p.parent())
}

func (p place) parent() place { return place{p.files, p.root, path.Dir(p.name)} }

func (p place) child(name string) place { return place{p.files, p.root, path.Join(p.name, name)} }

var (
	errOutside = errors.New("outside the root")
	errLink    = errors.New("leads through a link")
)

// below returns the place that a path from this one names, unless that leaves the root or leads through a link.
func (p place) below(name string) (place, error) {
	if name != "" && !filepath.IsLocal(filepath.FromSlash(name)) || strings.ContainsRune(name, 0) {
		return p, errOutside
	}
	p = p.child(filepath.ToSlash(name))
	for end, letter := range []byte(p.name) {
		if letter != '/' {
			continue
		}
		switch info, err := (place{p.files, p.root, p.name[:end]}).stat(); {
		case errors.Is(err, fs.ErrNotExist):
			return p, nil
		case err != nil:
			return p, err
		case info.Mode()&fs.ModeSymlink != 0:
			return p, errLink
		}
	}
	return p, nil
}

func (p place) stat() (fs.FileInfo, error) {
	if p.files == nil {
		return nil, fs.ErrNotExist
	}
	return p.files.Lstat(p.name)
}

// open opens a plain file or a folder, as wanted. O_NONBLOCK keeps a pipe that has just taken its place from holding it up.
func (p place) open(kind fs.FileMode) (*os.File, fs.FileInfo, error) {
	info, err := p.stat()
	if err == nil && info.Mode().Type() != kind {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, nil, err
	}
	f, err := p.files.OpenFile(p.name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	if opened, err := f.Stat(); err != nil || !os.SameFile(info, opened) {
		f.Close()
		return nil, nil, fs.ErrNotExist
	}
	return f, info, nil
}

func (b browser) roots() (names []string) {
	for _, a := range b.Agents() {
		if !slices.Contains(names, a.Root) {
			names = append(names, a.Root)
		}
	}
	return names
}

type handler func(*web.Request, place) error

func (b browser) at(serve handler) func(*web.Request) error { return b.in(os.OpenRoot, serve) }

func (b browser) changeAt(serve handler) func(*web.Request) error {
	return b.in(atomicfile.OpenFolder, func(r *web.Request, p place) error {
		b.changing.Lock()
		defer b.changing.Unlock()
		return serve(r, p)
	})
}

func (b browser) in(open func(dir string) (*os.Root, error), serve handler) func(*web.Request) error {
	return func(r *web.Request) error {
		p := place{root: r.PathValue("root"), name: "."}
		if !slices.Contains(b.roots(), p.root) {
			return r.NotFound()
		}
		var err error
		if p.files, err = open(filepath.Join(b.Roots, p.root)); err == nil {
			defer p.files.Close()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return worded(r, err)
		}
		if p, err = p.below(r.PathValue("path")); err == nil {
			err = serve(r, p)
		}
		return worded(r, err)
	}
}

// worded makes refusals of the file system's errors, since they come of what is in the folder or of what was typed.
func worded(r *web.Request, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return r.NotFound()
	case errors.Is(err, errOutside):
		return web.Invalid("name", r.Say("This leads out of the folder."))
	case errors.Is(err, errLink):
		return web.Invalid("name", r.Say("This leads through a link, and the console follows none."))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return web.Invalid("name", r.Say("The file system refuses that: %s", failed.Err))
	}
	if failed, ok := errors.AsType[*os.LinkError](err); ok {
		return web.Invalid("name", r.Say("The file system refuses that: %s", failed.Err))
	}
	return err
}
