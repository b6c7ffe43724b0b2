package backup

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// maxDepth bounds the folders that are open at once, and with it the length of a name.
	maxDepth = 100
	// chatDepth is that of workspaces/ROOT/CHAT. Down to there a link is the operator's, to files that they may think are covered.
	chatDepth = 2
)

var errReplaced = errors.New("it kept changing")

// A packer walks folders that commands write to meanwhile. It opens each name through its own folder
// alone, and checks that it got what it had looked at, so no link leads it outside or into another chat's files.
type packer struct {
	Report
	ctx     context.Context
	zip     *zip.Writer
	entries []*zip.FileHeader
}

// addPlace adds one of the contents of a data directory, without which a backup would be of no use.
func (p *packer) addPlace(as, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return p.write(as, info, io.LimitReader(file, info.Size()))
	}
	folder, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return p.addFolder(as, info, folder)
}

func (p *packer) addFolder(as string, info fs.FileInfo, folder *os.Root) error {
	list, err := folder.Open(".")
	if err != nil {
		return err
	}
	names, err := list.Readdirnames(-1)
	list.Close()
	if err != nil {
		return err
	}
	if err := p.write(as+"/", info, strings.NewReader("")); err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		path := as + "/" + name
		err := p.add(path, folder, name)
		for again := 0; again < 3 && errors.Is(err, errReplaced); again++ {
			err = p.add(path, folder, name)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // deleted meanwhile
		case errors.Is(err, errReplaced):
			p.leaveOut(path, err.Error())
		case errors.Is(err, fs.ErrPermission): // one chat's chmod must not cost everyone their backup
			p.leaveOut(path, "it may not be read")
		case err != nil:
			return err
		}
	}
	return nil
}

func (p *packer) add(as string, folder *os.Root, name string) error {
	seen, err := folder.Lstat(name)
	depth := strings.Count(as, "/")
	switch {
	case err != nil:
		return err
	case seen.Mode().IsRegular():
		// If it has just become a pipe, opening it must not wait for a writer.
		file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return unlessReplaced(err, folder, name, seen)
		}
		defer file.Close()
		opened, err := file.Stat()
		if err != nil || !os.SameFile(seen, opened) || !opened.Mode().IsRegular() {
			return errReplaced
		}
		return p.write(as, opened, io.LimitReader(file, opened.Size())) // a log may grow for ever
	case seen.IsDir() && depth > maxDepth:
		p.leaveOut(as, "it is nested too deeply")
	case seen.IsDir():
		inner, err := folder.OpenRoot(name + string(filepath.Separator) + ".") // so that only a folder is opened
		if err != nil {
			return unlessReplaced(err, folder, name, seen)
		}
		defer inner.Close()
		if opened, err := inner.Stat("."); err == nil && !os.SameFile(seen, opened) {
			return errReplaced
		}
		return p.addFolder(as, seen, inner)
	case seen.Mode().Type() == fs.ModeSymlink:
		target, err := folder.Readlink(name)
		if err != nil {
			return unlessReplaced(err, folder, name, seen)
		}
		if depth <= chatDepth {
			p.leaveOut(as, "it is kept as a link, without what it leads to")
		}
		return p.write(as, seen, strings.NewReader(target))
	default:
		p.leaveOut(as, "it is a pipe, a socket or a device")
	}
	return nil
}

// unlessReplaced returns the error from opening a name, if that is still what was seen.
func unlessReplaced(err error, folder *os.Root, name string, seen fs.FileInfo) error {
	if now, again := folder.Lstat(name); again == nil && os.SameFile(seen, now) && seen.Mode() == now.Mode() && seen.ModTime().Equal(now.ModTime()) {
		if _, ofSystem := errors.AsType[syscall.Errno](err); ofSystem && !errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	return errReplaced
}

func (p *packer) leaveOut(path, why string) { p.LeftOut = append(p.LeftOut, Omission{path, why}) }

func (p *packer) write(as string, info fs.FileInfo, content io.Reader) error {
	header := &zip.FileHeader{Name: as, Modified: info.ModTime(), Method: zip.Deflate}
	header.SetMode(info.Mode().Type() | info.Mode().Perm())
	w, err := p.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	if p.entries = append(p.entries, header); info.Mode().IsRegular() {
		p.Files++
	}
	_, err = io.Copy(w, interruptible{p.ctx, content})
	return err
}

// An interruptible reader fails once its context has ended.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
