package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/discord"
	"github.com/clawgate/clawgate/channels/feishu"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// stagingName is the folder in which a backup is made ready. It lies in the data directory, which may be a mount.
const stagingName = ".restoring"

var databaseFiles = []string{store.FileName, store.FileName + "-wal", store.FileName + "-shm"}

// Restored describes a restore.
type Restored struct {
	Taken    time.Time
	Database bool
	// Aside is the folder that now holds what was replaced, if anything was.
	Aside string
	bus.Doubts
	Withdrawals
}

// Restore makes a data directory what an archive holds. From a copy of the database, such as an upgrade
// leaves, it restores only that. What it replaces is set aside, and after an error nothing has changed.
//
// resume says that the gateway has not run since the backup, so that open work can go on as after a restart.
func Restore(ctx context.Context, from, dir string, resume bool) (done Restored, _ error) {
	source, err := os.Open(from)
	if err != nil {
		return done, err
	}
	defer source.Close()
	stage, replaced := stageArchive, slices.Concat(databaseFiles, contents)
	if isDatabase(source) {
		stage, replaced = stageDatabase, databaseFiles
	}
	hold, err := store.Hold(dir)
	if err != nil {
		return done, err
	}
	defer hold.Close()
	if err := checkNoNodes(dir); err != nil {
		return done, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil { // as the gateway will
		return done, err
	}
	staging := filepath.Join(dir, stagingName)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return done, err
	}
	defer os.RemoveAll(staging)

	m, err := stage(ctx, source, staging, dir)
	if err == nil {
		// What the backup lacks stays as it is.
		inForce := func(name string) string {
			if slices.Contains(replaced, name) {
				return staging
			}
			return dir
		}
		done, err = prepare(m, staging, dir, inForce, resume)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return done, fmt.Errorf("%s cannot be restored, and nothing has been changed: %w", from, err)
	}
	done.Aside, err = swap(staging, dir, replaced)
	return done, err
}

// isDatabase goes by a file's header, since a backup can be given any name.
func isDatabase(file *os.File) bool {
	const header = "SQLite format 3\x00"
	start := make([]byte, len(header))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == header
}

// checkNoNodes looks for gateways on PostgreSQL, here or on other machines, which each hold a lock of their own.
func checkNoNodes(dir string) error {
	nodes := control.NodeFolder(dir, "")
	locks, _ := fs.Glob(os.DirFS(nodes), "*/*.lock") // the pattern is valid
	for _, name := range locks {
		lock := flock.New(filepath.Join(nodes, name), flock.SetFlag(os.O_RDWR))
		free, err := lock.TryLock()
		if lock.Close(); !free {
			return cmp.Or(err, store.ErrInUse)
		}
	}
	return nil
}

func stageArchive(ctx context.Context, source *os.File, staging, dir string) (manifest, error) {
	info, err := source.Stat()
	if err != nil {
		return manifest{}, err
	}
	z, err := zip.NewReader(source, info.Size())
	if err != nil {
		return manifest{}, fmt.Errorf("it is damaged, or is not from `clawgate backup`: %w", err)
	}
	a, err := readArchive(z)
	if err != nil {
		return manifest{}, err
	}
	return a.manifest, a.unpack(ctx, staging, dir)
}

func stageDatabase(ctx context.Context, source *os.File, staging, _ string) (manifest, error) {
	info, err := source.Stat()
	if err != nil {
		return manifest{}, err
	}
	if journal, err := os.Stat(source.Name() + "-wal"); err == nil && journal.Size() > 0 {
		return manifest{}, errors.New("a part of it is still in its -wal file: run `clawgate backup` with CLAWGATE_DATA_DIR set to its folder, and restore that")
	}
	return manifest{Taken: info.ModTime()}, atomicfile.Save(staging, store.FileName, interruptible{ctx, source})
}

// prepare checks and upgrades the staged database, and fits it to its new place and time.
// inForce returns the folder that holds one of the contents until the swap.
func prepare(m manifest, staging, dir string, inForce func(name string) string, resume bool) (done Restored, err error) {
	done.Taken = m.Taken
	if err := store.CheckFile(staging); errors.Is(err, fs.ErrNotExist) {
		return done, nil
	} else if err != nil {
		return done, fmt.Errorf("its database is damaged: %w", err)
	}
	done.Database = true
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(staging, log)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.Write(func(tx *store.Tx) error {
		return tx.MovePaths(m.oldPlaces(dir), func(path string) string { return m.moved(path, dir) })
	}); err != nil {
		return done, err
	}
	if done.Withdrawals, err = keepWithdrawals(s, staging, inForce("config.json"), dir, m.Taken); err != nil {
		return done, err
	}
	if err := s.Write(func(tx *store.Tx) error { return tx.NoteRestore(m.Taken) }); err != nil || resume {
		return done, err
	}

	done.Doubts, err = settle(s, m.Taken, inForce)
	return done, err
}

// settle keeps the work that was open in a backup from being done twice.
func settle(s *store.Store, taken time.Time, inForce func(name string) string) (bus.Doubts, error) {
	// These may have been ended or used since.
	if err := s.Write(func(tx *store.Tx) error { return errors.Join(tx.EndSessions(), tx.VoidPairingCodes()) }); err != nil {
		return bus.Doubts{}, err
	}
	c, _ := config.Read(inForce("config.json")) // only for the language
	b := bus.New(s, bus.Config{Language: c.Language, Devices: map[string]bus.Place{config.Cameras: {}}}, slog.New(slog.DiscardHandler))
	if err := errors.Join(discord.SkipMissed(b.Notebook("discord")), feishu.SkipMissed(b.Notebook("feishu"))); err != nil {
		return bus.Doubts{}, err
	}
	return b.SettleRestored(taken, func(f *bus.File) string { return filepath.Join(inForce("spool"), "spool", filepath.Base(f.Path)) })
}

// oldPlaces returns those that are elsewhere in the data directory dir.
func (m manifest) oldPlaces(dir string) (old []string) {
	for name, place := range m.Places {
		if place != filepath.Join(dir, name) {
			old = append(old, place)
		}
	}
	return old
}
