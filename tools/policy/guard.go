package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The gateway's own state, by its names in the data directory.
var (
	// database is not even read: closing any file of it would cost the process SQLite's locks.
	database = []string{store.FileName, store.FileName + "-wal", store.FileName + "-shm"}
	// keys hold secrets, or say who is an admin.
	keys = []string{"config.json", "service.env", "run", store.BackupFolder}
)

// guards reports whether the call uses the database, or writes to the policies or the keys.
func (f Folder) guards(call *tools.Call) bool {
	return slices.ContainsFunc(call.Paths, func(access tools.Access) bool {
		if !access.Write {
			return !access.Inside && f.reaches(access, database)
		}
		guarded := slices.Concat(database, keys, []string{filepath.Base(string(f))})
		names, _ := f.Names() // a folder that cannot be listed is still guarded as a whole
		for _, name := range names {
			guarded = append(guarded, filepath.Join(filepath.Base(string(f)), string(name)+".json"))
		}
		return f.reaches(access, guarded)
	})
}

// readsKeys reports whether a call could show or send the gateway's keys.
func (f Folder) readsKeys(call *tools.Call) bool {
	return slices.ContainsFunc(call.Paths, func(access tools.Access) bool {
		_, above := tools.Below(access.Path, f.resolved("."))
		return f.reaches(access, keys) || above && readsTree(call.Tool, access.Path)
	})
}

// reaches reports whether a path is, or lies in, one of some entries of the data
// directory, by any name: in another case, or by a link in either direction.
func (f Folder) reaches(access tools.Access, entries []string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		path := f.resolved(entry)
		_, below := tools.Below(strings.ToLower(path), strings.ToLower(access.Path))
		return below || sameFile(path, access.Path) || sameFile(path, filepath.Dir(access.Path))
	})
}

func (f Folder) resolved(entry string) string {
	path, _ := tools.Resolve(filepath.Join(filepath.Dir(string(f)), entry)) // a loop of links leads to nothing
	return path
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
