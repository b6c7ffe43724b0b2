package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// sharedMemory is where the C library keeps semaphores, whatever TMPDIR says.
const sharedMemory = "/dev/shm"

// serviceSockets is the folder where systemd, D-Bus and Docker take orders.
var serviceSockets = "/run"

// scratchFolders returns the places that programs write to by name, and of which
// the command gets empty ones. LibreOffice needs /tmp or /var/tmp.
func (p plan) scratchFolders() []string {
	const lasting = "/var/tmp"
	if slices.ContainsFunc(append([]string{p.Workspace}, p.Readable...), func(path string) bool { return within(lasting, path) }) {
		return []string{sharedMemory}
	}
	return []string{sharedMemory, lasting}
}

// socketPlaces returns what to cover of the folders where programs listen: services
// in /run, tmux, X and ssh-agent in /tmp, and Docker Desktop and GnuPG in the home.
func (p plan) socketPlaces() []string {
	shown := append(slices.Clip(p.Readable), settingsFolder)
	for _, path := range p.Spared {
		shown = append(shown, filepath.Clean(path))
	}
	places := slices.Concat(carve(serviceSockets, shown), carve("/tmp", shown))
	if p.Home == "" || slices.Contains(p.Readable, p.Home) {
		return places
	}
	return append(places, carve(p.Home, shown)...)
}

// isolate closes, for the calling thread, what Landlock leaves open. All but the
// writable folders become read-only, so modes and times cannot be changed either.
// /proc shows only the keeper's process namespace, and the covered folders and
// sockets are out of reach.
func isolate(writable, covered []string) error {
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWIPC); err != nil {
		return fmt.Errorf("make namespaces: %w", err)
	}
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE); err != nil {
		return err
	}
	// These are set aside first, as they may lie below what is covered.
	copies := make([]int, len(writable))
	for i, folder := range writable {
		var err error
		if copies[i], err = unix.OpenTree(unix.AT_FDCWD, folder, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
			return fmt.Errorf("copy the mount of %s: %w", folder, err)
		}
		defer unix.Close(copies[i])
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("make mounts read-only: %w", err)
	}
	if err := mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC); err != nil {
		return err
	}
	for _, path := range covered {
		if err := cover(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for i, folder := range writable {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := unix.MoveMount(copies[i], "", unix.AT_FDCWD, folder, unix.MOVE_MOUNT_F_EMPTY_PATH); err != nil {
			return fmt.Errorf("mount %s: %w", folder, err)
		}
	}
	return nil
}

// cover puts an empty folder over a folder, and the null device over a socket.
func cover(path string) error {
	switch info, err := os.Stat(path); {
	case err != nil: // it is gone, or is a broken mount, and the command gets no further than this
	case info.IsDir():
		return mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV)
	case info.Mode().Type() == fs.ModeSocket:
		return mount(os.DevNull, path, "", unix.MS_BIND)
	}
	return nil
}

func mount(source, target, kind string, flags uintptr) error {
	if err := unix.Mount(source, target, kind, flags, ""); err != nil {
		return fmt.Errorf("mount %s: %w", target, err)
	}
	return nil
}
