package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The umask narrows these.
const (
	newFileMode   = 0o666
	newFolderMode = 0o777
)

// replace gives the file new content, all at once or not at all, and keeps its
// mode and owner.
func (p place) replace(content string) error {
	old, err := p.root.Stat(p.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = makeFolder(p.root, filepath.Dir(p.name))
	case err != nil:
	case !old.Mode().IsRegular():
		err = p.regular(old)
	case old.Mode()&0o222 == 0: // renaming would succeed all the same
		err = fmt.Errorf("%s is read-only", p.shown)
	}
	if err != nil {
		return err
	}

	folder := filepath.Dir(p.name)
	draft := filepath.Join(folder, ".clawgate-"+rand.Text()+".tmp")
	err = writeDraft(p.root, draft, content, old)
	if err == nil {
		err = p.root.Rename(draft, p.name)
	}
	if err != nil {
		_ = p.root.Remove(draft) // it may not have been made
		return err
	}
	return syncFolder(p.root, folder)
}

// writeDraft makes a synced file to take the place of old, which may be nil.
func writeDraft(root *os.Root, name, content string, old fs.FileInfo) error {
	mode := fs.FileMode(newFileMode)
	if old != nil {
		mode = old.Mode().Perm()
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.WriteString(f, content); err != nil {
		return err
	}
	if old != nil {
		// Best effort: only root can give a file away, and FAT has no modes.
		keepOwner(f, old)
		_ = f.Chmod(mode)
	}
	return f.Sync()
}

// makeFolder makes a folder and those above it, so that they outlast a power cut.
func makeFolder(root *os.Root, name string) error {
	if _, err := root.Stat(name); name == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(name)
	if err := makeFolder(root, parent); err != nil {
		return err
	}
	if err := root.Mkdir(name, newFolderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(root, parent)
}
