// Package atomicfile writes the operator's files so that a crash cannot leave half of one.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Write replaces the file that path leads to, whole or not at all. Only the
// owner can read it, or any folder that had to be made for it.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".saving-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
