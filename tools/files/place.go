package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/tools"
)

// A place is a name in a root, where a file may or may not be.
type place struct {
	root  *os.Root
	name  string
	shown string // what the model is to call it
}

// at runs work on the place that a path argument names. It words the system's
// errors with that path, where they would have a name relative to the root.
func at[P ~string](env tools.Env, path P, work func(place) (tools.Result, error)) (result tools.Result, err error) {
	p := place{shown: Display(env, string(path))}
	if p.root, p.name, err = env.Open(string(path)); err == nil {
		defer p.root.Close()
		result, err = work(p)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return result, fmt.Errorf("%s does not exist; list_dir and glob show what does", path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return result, fmt.Errorf("%s: %w", p.shown, pathErr.Err)
	}
	return result, err
}

// Display returns a short form of path that works as an argument. A name that
// would break the line is quoted.
func Display(env tools.Env, path string) string {
	if name, ok := tools.Below(env.WorkDir, path); ok && name != "." {
		path = name
		if strings.HasPrefix(name, "~") {
			path = "." + string(filepath.Separator) + name
		}
	}
	if !utf8.ValidString(path) || strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// regular refuses what is not a regular file.
func (p place) regular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return fmt.Errorf("%s is a folder, not a file; list_dir shows the files in it", p.shown)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a pipe, socket or device, not a regular file", p.shown)
	}
	return nil
}

// A file is an open regular file whose reads fail once its context has ended.
type file struct {
	*os.File
	info fs.FileInfo
	stop func() bool
}

// open opens a regular file. O_NONBLOCK keeps a pipe from holding it up.
func (p place) open(ctx context.Context, flag int) (*file, error) {
	f, err := p.root.OpenFile(p.name, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		if info, statErr := p.root.Stat(p.name); statErr == nil && !info.Mode().IsRegular() {
			err = p.regular(info)
		}
		return nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = p.regular(info)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	if flag != os.O_RDONLY {
		ctx = context.WithoutCancel(ctx) // a change must be able to finish or be undone
	}
	return &file{f, info, context.AfterFunc(ctx, func() { f.Close() })}, nil
}

func (f *file) Close() error {
	f.stop()
	return f.File.Close()
}

// replace gives the file new content, all at once or not at all.
func (p place) replace(content io.Reader) error {
	switch old, err := p.root.Stat(p.name); {
	case err != nil:
	case !old.Mode().IsRegular():
		return p.regular(old)
	case old.Mode()&0o222 == 0: // renaming would succeed all the same
		return fmt.Errorf("%s is read-only", p.shown)
	}
	return atomicfile.Replace(p.root, p.name, atomicfile.Public, content)
}

// head returns the file's first bytes, from which its conventions are judged.
func (f *file) head() ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(f, 0, headSize))
}

// folder opens the place as a root of its own, which the caller closes.
func (p place) folder() (*os.Root, error) {
	info, err := p.root.Stat(p.name) // opening a pipe would block
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder", p.shown)
	}
	return p.root.OpenRoot(p.name)
}
