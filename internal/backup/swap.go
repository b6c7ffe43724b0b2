package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

const timeInNames = "20060102-150405"

// Name returns the usual name of an archive that is made now.
func Name() string { return "clawgate-" + time.Now().Format(timeInNames) + ".zip" }

// swap moves some names out of dir into a new folder, which it returns if there were any, and those of staging
// into their place. That takes several renames: an error undoes them, and after a crash a note keeps gateways out.
func swap(staging, dir string, names []string) (aside string, err error) {
	backups := filepath.Join(dir, store.BackupFolder)
	if err := os.MkdirAll(backups, 0o700); err != nil {
		return "", err
	}
	if aside, err = os.MkdirTemp(backups, "before-restore-"+time.Now().Format(timeInNames)+"-"); err != nil {
		return "", err
	}
	note := filepath.Join(dir, store.UnfinishedRestore)
	_, missing := os.Stat(note)
	advice := "a restore was cut off: run `clawgate restore` again. What it had replaced is in " + backups
	if err := atomicfile.Write(note, []byte(advice)); err != nil {
		return "", err
	}

	var undo []func() error
	for _, move := range [][2]string{{dir, aside}, {staging, dir}} {
		for _, name := range names {
			from, to := filepath.Join(move[0], name), filepath.Join(move[1], name)
			if err := os.Rename(from, to); err == nil {
				undo = append(undo, func() error { return os.Rename(to, from) })
			} else if !errors.Is(err, fs.ErrNotExist) {
				for _, back := range slices.Backward(undo) {
					if stuck := back(); stuck != nil {
						return "", errors.Join(err, stuck, errors.New(advice))
					}
				}
				if _ = os.Remove(aside); missing != nil { // or else an earlier restore is still unfinished
					_ = os.Remove(note)
				}
				return "", fmt.Errorf("nothing has been changed: %w", err)
			}
		}
	}
	if err := errors.Join(syncFolder(aside), syncFolder(backups), syncFolder(dir)); err != nil {
		return "", err
	}
	if os.Remove(aside) == nil { // it is empty
		aside = ""
	}
	return aside, errors.Join(os.Remove(note), syncFolder(dir))
}
