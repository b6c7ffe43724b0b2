package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/store"
)

const (
	// maxSmall bounds a manifest, and the target of a link.
	maxSmall = 1 << 16
	// unpackers write at once, so that the file system can sync their files together.
	unpackers = 16
)

// An archive is a backup whose list of entries has been checked.
type archive struct {
	manifest
	entries []*zip.File
}

func readArchive(z *zip.Reader) (*archive, error) {
	last := len(z.File) - 1
	if last < 0 || z.File[last].Name != manifestName {
		return nil, errors.New("it has no " + manifestName)
	}
	a := &archive{entries: z.File[:last]}
	written, err := readSmall(z.File[last])
	if err == nil {
		err = json.Unmarshal(written, &a.manifest)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestName, err)
	}
	if a.Format != format {
		return nil, fmt.Errorf("it is in format %d, and this release reads format %d: upgrade Clawgate", a.Format, format)
	}
	var headers []*zip.FileHeader
	folders := map[string]bool{}
	for _, entry := range a.entries {
		name, kind := strings.TrimSuffix(entry.Name, "/"), entry.Mode().Type()
		atTop := kind != fs.ModeSymlink && (slices.Contains(contents, name) || name == store.FileName)
		// A name must lie in a folder that the archive has made, and so never beyond a link.
		if name != path.Clean(name) || !filepath.IsLocal(name) || filepath.ToSlash(name) != name || !atTop && !folders[path.Dir(name)] {
			return nil, fmt.Errorf("%q does not lie in one of its folders", entry.Name)
		}
		if kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink {
			return nil, fmt.Errorf("%q is not a file, a folder or a link", entry.Name)
		}
		folders[name], headers = kind == fs.ModeDir, append(headers, &entry.FileHeader)
	}
	if listing(headers) != a.Listing {
		return nil, errors.New("its list of files has been changed")
	}
	return a, nil
}

func readSmall(entry *zip.File) ([]byte, error) {
	if entry.UncompressedSize64 > maxSmall {
		return nil, errors.New("it is too long")
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// unpack writes the archive durably into an empty folder, which is to become the data directory dir.
func (a *archive) unpack(ctx context.Context, into, dir string) error {
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer root.Close()
	each := func(kind fs.FileMode, atOnce int, do func(entry *zip.File, name string) error) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(atOnce)
		for _, entry := range a.entries {
			if entry.Mode().Type() != kind {
				continue
			}
			group.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(entry, filepath.Clean(entry.Name)); err != nil {
					return fmt.Errorf("%q: %w", entry.Name, err)
				}
				return nil
			})
		}
		return group.Wait()
	}
	// The gateway must be able to empty a folder, as when a person erases their data.
	if err := each(fs.ModeDir, 1, func(entry *zip.File, name string) error { return root.Mkdir(name, entry.Mode().Perm()|0o700) }); err != nil {
		return err
	}
	if err := each(0, unpackers, func(entry *zip.File, name string) error { return unpackFile(ctx, root, entry, name) }); err != nil {
		return err
	}
	// Links come last, so that nothing is written through one.
	err = each(fs.ModeSymlink, 1, func(entry *zip.File, name string) error {
		target, err := readSmall(entry)
		if err != nil {
			return err
		}
		return root.Symlink(a.moved(string(target), dir), name)
	})
	if err != nil {
		return err
	}
	return each(fs.ModeDir, unpackers, func(entry *zip.File, name string) error {
		return errors.Join(root.Chtimes(name, entry.Modified, entry.Modified), atomicfile.SyncFolder(root, name))
	})
}

func unpackFile(ctx context.Context, root *os.Root, entry *zip.File, name string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	mode := entry.Mode().Perm()
	if filepath.Dir(name) == "." { // the settings and the database
		mode = atomicfile.Private
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, interruptible{ctx, content}); err != nil {
		return err
	}
	return errors.Join(root.Chtimes(name, entry.Modified, entry.Modified), file.Sync())
}

// moved returns where a path of the backed-up gateway's is in the data directory dir.
func (m manifest) moved(path, dir string) string {
	for name, place := range m.Places {
		if rest, found := strings.CutPrefix(path, place); found && (rest == "" || strings.HasPrefix(rest, m.Separator)) {
			return filepath.Join(dir, name) + strings.ReplaceAll(rest, m.Separator, string(filepath.Separator))
		}
	}
	return path
}
