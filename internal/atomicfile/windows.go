//go:build windows

package atomicfile

import (
	"io/fs"
	"os"
)

// SyncFolder does nothing: Windows cannot flush a folder opened for reading.
func SyncFolder(*os.Root, string) error { return nil }

// keepOwner does nothing: a new file takes its access rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
