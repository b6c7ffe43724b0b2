package files

import (
	"io/fs"
	"os"
)

// syncFolder does nothing: Windows cannot flush a folder opened for reading.
func syncFolder(*os.Root, string) error { return nil }

// keepOwner does nothing: a new file takes its access rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
