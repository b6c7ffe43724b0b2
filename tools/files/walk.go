package files

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// maxDepth bounds the folders that a walk holds open.
const maxDepth = 100

// A walker visits a tree in the order of its names. It follows no link, and does
// not enter .git.
type walker struct {
	// visit gets each entry, with its folder and its slash-separated path from
	// the top. It returns false to end the walk.
	visit   func(folder *os.Root, entry fs.DirEntry, path string) bool
	depth   int // levels to visit; 1 is the top folder's own entries
	stopped bool
	skipped int // folders and files that could not be searched
}

// walk fails only if the top folder cannot be read, or ctx ends.
func (w *walker) walk(ctx context.Context, top place) error {
	if err := w.descend(ctx, top, "", 1); err != nil {
		return err
	}
	return ctx.Err()
}

func (w *walker) descend(ctx context.Context, p place, from string, level int) error {
	folder, err := p.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	entries, err := entriesOf(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(from, entry.Name())
		if w.stopped = w.stopped || ctx.Err() != nil || !w.visit(folder, entry, name); w.stopped {
			break
		}
		if !entry.IsDir() || entry.Name() == ".git" || level == w.depth {
			continue
		}
		if level == maxDepth || w.descend(ctx, place{root: folder, name: entry.Name()}, name, level+1) != nil {
			w.skipped++
		}
	}
	return nil
}

// report adds to a search's hits what they leave out.
func (w *walker) report(out *page) {
	if w.stopped {
		out.note("Stopped at %d hits; there are more. Narrow the pattern or the path.", out.lines)
	}
	if w.skipped > 0 {
		out.note("Files or folders that could not be searched: %d.", w.skipped)
	}
}

func entriesOf(folder *os.Root) ([]fs.DirEntry, error) {
	f, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
