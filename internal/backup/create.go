package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

// A Report describes a new archive.
type Report struct {
	Files    int
	Size     int64
	Database bool
	// LeftOut are the files that it does not hold, each with the reason.
	LeftOut []Omission
}

// An Omission is a path in the data directory, and why a backup lacks it.
type Omission struct{ Path, Why string }

// Create writes a backup of dir to a new file that only its owner can read, whole or not at all.
// It holds the SQLite database, if there is one, unless filesOnly is set.
func Create(ctx context.Context, dir, to string, filesOnly bool) (Report, error) {
	m := manifest{Format: format, Taken: time.Now(), Places: places(dir), Separator: string(filepath.Separator)}
	if err := checkTarget(dir, to, m.Places); err != nil {
		return Report{}, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(to), ".clawgate-backup-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(scratch)
	draft, err := os.OpenFile(filepath.Join(scratch, "draft"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, atomicfile.Private)
	if err != nil {
		return Report{}, err
	}
	defer draft.Close()

	p := newPacker(ctx, draft)
	sources := m.Places
	if !filesOnly {
		copied := filepath.Join(scratch, store.FileName)
		if err := store.Snapshot(dir, copied); err == nil {
			p.Database, sources = true, places(dir)
			sources[store.FileName] = copied
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Report{}, err
		}
	}
	if len(sources) == 0 {
		return Report{}, fmt.Errorf("%s holds nothing to back up: set CLAWGATE_DATA_DIR if the gateway's data is elsewhere", dir)
	}
	for _, name := range append(slices.Clone(contents), store.FileName) {
		if source, ok := sources[name]; ok {
			if err := p.addPlace(name, source); err != nil {
				return Report{}, fmt.Errorf("back up %s: %w", name, err)
			}
		}
	}
	if err := p.finish(m); err != nil {
		return Report{}, err
	}
	if p.Size, err = draft.Seek(0, io.SeekCurrent); err != nil {
		return Report{}, err
	}
	if err := errors.Join(draft.Sync(), draft.Close(), ctx.Err()); err != nil {
		return Report{}, err
	}
	if err := os.Rename(draft.Name(), to); err != nil {
		return Report{}, err
	}
	return p.Report, syncFolder(filepath.Dir(to))
}

// places finds the contents of a data directory. A link at its top is followed, as only the operator can have made it.
func places(dir string) map[string]string {
	found := map[string]string{}
	for _, name := range contents {
		path := filepath.Join(dir, name)
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			found[name] = resolved
		} else if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			found[name] = path // reading it gives the cause
		}
	}
	return found
}

// checkTarget keeps a backup from replacing a file, and from lying where it would be packed, or be read by the agent.
func checkTarget(dir, to string, places map[string]string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s exists: name a new file", to)
	}
	folder, err := filepath.Abs(filepath.Dir(to))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no folder %s: create it, or name another", filepath.Dir(to))
	}
	for name, place := range places {
		if within(place, folder) {
			return fmt.Errorf("a backup holds everyone's data, so it cannot lie in %s: name another folder", filepath.Join(dir, name))
		}
	}
	return err
}

func within(folder, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, folder+separator)
}

func syncFolder(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return atomicfile.SyncFolder(root, ".")
}

func newPacker(ctx context.Context, to io.Writer) *packer {
	p := &packer{ctx: ctx, zip: zip.NewWriter(to)}
	// The fastest level takes a third of the default's time from a running gateway.
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	p.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	return p
}

func (p *packer) finish(m manifest) error {
	m.Listing = listing(p.entries)
	w, err := p.zip.CreateHeader(&zip.FileHeader{Name: manifestName, Modified: m.Taken})
	if err != nil {
		return err
	}
	if err := json.NewEncoder(w).Encode(m); err != nil {
		return err
	}
	return p.zip.Close()
}
