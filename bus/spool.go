package bus

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Scratch returns the workspace of a nameless caller's request, which is a thread of its own.
func Scratch(spool, thread string) string { return filepath.Join(spool, "scratch-"+thread) }

// sweepSpool removes what no unsent outbound needs: the API's files, and what a crash has
// left. It spares them for a day, as they may yet be fetched or come into an outbound.
func (b *Bus) sweepSpool() error {
	unsent, err := b.store.UnsentFiles()
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, o := range unsent {
		needed[filepath.Base(o.File.Path)] = true
	}
	entries, err := os.ReadDir(b.config().Spool)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, statErr := entry.Info(); statErr == nil && !needed[entry.Name()] && time.Since(info.ModTime()) > 24*time.Hour {
			err = errors.Join(err, os.RemoveAll(filepath.Join(b.config().Spool, entry.Name())))
		}
	}
	return err
}
