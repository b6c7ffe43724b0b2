package privacy

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/atomicfile"
)

// partSize leaves room below the lowest limit on uploads, Discord's 10 MB, for what the compressor holds back.
const partSize = 8_000_000

// An archive is a row of zip files in the spool, each whole by itself. One is larger than partSize only if a single file is.
type archive struct {
	// The names of its files begin with prefix.
	spool, prefix string
	parts         []*bus.File

	file *os.File // of the open part, or nil
	zip  *zip.Writer
	// size is how much of the open part has been written, with an allowance for its directory.
	size int64
	// entry is the one that was added last, and name its name.
	entry io.Writer
	name  string
}

// add writes a file, or more of the last one. What does not fit goes into the next part, under the same name.
func (a *archive) add(name string, size int64, content io.Reader) (err error) {
	if a.file == nil || a.size+size > partSize {
		if err := errors.Join(a.closePart(), a.openPart()); err != nil {
			return err
		}
	}
	if name != a.name {
		a.name, a.size = name, a.size+int64(64+len(name))
		if a.entry, err = a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}); err != nil {
			return err
		}
	}
	_, err = io.Copy(a.entry, content)
	return err
}

func (a *archive) Write(p []byte) (int, error) {
	n, err := a.file.Write(p)
	a.size += int64(n)
	a.parts[len(a.parts)-1].Size += int64(n)
	return n, err
}

func (a *archive) openPart() (err error) {
	if a.file, err = os.CreateTemp(a.spool, a.prefix); err != nil {
		return err
	}
	a.parts = append(a.parts, &bus.File{Name: fmt.Sprintf("your-data-%d.zip", len(a.parts)+1), Path: a.file.Name()})
	a.zip, a.size, a.name = zip.NewWriter(a), 0, ""
	fast, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	a.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { fast.Reset(w); return fast, nil })
	return nil
}

func (a *archive) closePart() error {
	if a.file == nil {
		return nil
	}
	err := errors.Join(a.zip.Close(), a.file.Sync(), a.file.Close())
	a.file = nil
	return err
}

// finish makes the parts durable, names included.
func (a *archive) finish() error {
	spool, err := os.OpenRoot(a.spool)
	if err != nil {
		return err
	}
	defer spool.Close()
	return errors.Join(a.closePart(), atomicfile.SyncFolder(spool, "."))
}

// discard removes its parts, and those of an attempt that a crash has cut short.
func (a *archive) discard() {
	_ = a.closePart()
	parts, _ := fs.Glob(os.DirFS(a.spool), a.prefix+"*") // the pattern is sound
	for _, part := range parts {
		_ = os.Remove(filepath.Join(a.spool, part)) // the bus sweeps the spool of what is left
	}
}
