// Package atomicfile writes files whole or not at all. One that is reported
// written outlasts a power cut, and so do the folders that were made for it.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The modes of new files. The umask narrows them, and new folders follow them.
const (
	Private fs.FileMode = 0o600
	Public  fs.FileMode = 0o666
)

// Write replaces the [Private] file that path leads to.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return Save(filepath.Dir(path), filepath.Base(path), bytes.NewReader(data))
}

// Save replaces a [Private] file, whose name cannot lead out of dir.
func Save(dir, name string, content io.Reader) error {
	root, err := OpenFolder(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return Replace(root, name, Private, content)
}

// OpenFolder opens dir, which is made private if it does not exist.
func OpenFolder(dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return root, err
	}
	parent, err := OpenFolder(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := makeFolder(parent, filepath.Base(dir), Private); err != nil {
		return nil, err
	}
	return os.OpenRoot(dir)
}

// Replace gives a file in root new content. One that exists keeps its mode and owner.
func Replace(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	folder := filepath.Dir(name)
	old, err := root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		err = makeFolder(root, folder, mode)
	} else if err == nil {
		mode = old.Mode().Perm()
	}
	if err != nil {
		return err
	}
	draft := filepath.Join(folder, ".clawgate-"+rand.Text()+".tmp")
	if err = writeDraft(root, draft, mode, content, old); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // it may not have been made
		return err
	}
	return SyncFolder(root, folder)
}

// writeDraft makes a synced file to take the place of old, which may be nil.
func writeDraft(root *os.Root, name string, mode fs.FileMode, content io.Reader, old fs.FileInfo) error {
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := io.Copy(f, content); err != nil {
		return err
	}
	if old != nil {
		// Best effort: only root can give a file away, and FAT has no modes.
		keepOwner(f, old)
		_ = f.Chmod(mode)
	}
	return f.Sync()
}

// makeFolder makes a folder, and those above it, for files of some mode.
func makeFolder(root *os.Root, name string, mode fs.FileMode) error {
	if _, err := root.Stat(name); name == "." || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(name)
	if err := makeFolder(root, parent, mode); err != nil {
		return err
	}
	enter := mode & 0o444 >> 2 // whoever may read
	if err := root.Mkdir(name, mode|enter); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(root, parent)
}
