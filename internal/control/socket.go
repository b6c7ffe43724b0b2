package control

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

const (
	socketFolder = "run"
	socketName   = "control.sock"
	// maxSocketPath is the shortest limit among the systems that we run on.
	maxSocketPath = 103
)

// Listen opens the control socket of a data directory, whose store or node's name
// the caller holds: so a socket that is already there is a dead process's.
func Listen(dir string) (listener net.Listener, err error) {
	folder := folderIn(dir)
	// The folder is what keeps others out, as a socket's own mode can be set only once it is open.
	if err := errors.Join(os.MkdirAll(folder, 0o700), os.Chmod(folder, 0o700)); err != nil {
		return nil, fmt.Errorf("open the control socket: %w", err)
	}
	if err := os.Remove(filepath.Join(folder, socketName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("remove the old control socket: %w", err)
	}
	key, err := newKey(dir)
	if err != nil {
		return nil, fmt.Errorf("write the control socket's key: %w", err)
	}
	err = atSocket(dir, func(path string) (err error) {
		if listener, err = net.Listen("unix", path); err != nil {
			return fmt.Errorf("open the control socket: %w", err)
		}
		return os.Chmod(path, 0o600)
	})
	if err != nil {
		return nil, err
	}
	return &keyedListener{listener, key}, nil
}

// atSocket calls use with a path to the socket that is short enough for the system.
func atSocket(dir string, use func(path string) error) error {
	folder := folderIn(dir)
	if path := filepath.Join(folder, socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	link := filepath.Join(shortTemp(), "clawgate-"+rand.Text())
	if err := os.Symlink(folder, link); err != nil {
		return fmt.Errorf("the path of the data directory is too long for its control socket: %w", err)
	}
	defer os.Remove(link)
	return use(filepath.Join(link, socketName))
}

// shortTemp passes over TMPDIR where it can, since that may be as long as the data directory.
func shortTemp() string {
	if runtime.GOOS == "windows" {
		return os.TempDir()
	}
	return "/tmp"
}
