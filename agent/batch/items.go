package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

var errTooMany = errors.New("one call can give at most 100,000 items; split the job")

func checkPattern(pattern string) error {
	switch pattern = filepath.ToSlash(pattern); {
	case tools.IsRooted(pattern) || slices.Contains(strings.Split(pattern, "/"), ".."):
		return errors.New("pattern must lie below folder; put its leading folders there")
	case !doublestar.ValidatePattern(pattern) || strings.Count(pattern, "{") > 4 || strings.Count(pattern, ",") > 40: // alternatives multiply
		return errors.New("pattern must be a simple glob such as **/*.{pdf,docx}")
	}
	return nil
}

// items returns those that a call lists, and then the files in its folder.
func (a *arguments) items(ctx context.Context, env tools.Env) (listed, found []store.Item, err error) {
	for _, n := range a.Items {
		listed = append(listed, n.item())
	}
	if a.Folder != "" {
		pattern := path.Clean(filepath.ToSlash(cmp.Or(a.Pattern, "**")))
		if found, err = filesIn(ctx, env, string(a.Folder), pattern); err != nil {
			return nil, nil, fmt.Errorf("%s could not be listed: %w", files.Display(env, string(a.Folder)), err)
		}
		if len(found) == 0 {
			return nil, nil, fmt.Errorf("no file in %s matches %s; only **/ looks into folders at any depth", files.Display(env, string(a.Folder)), pattern)
		}
	}
	return listed, found, nil
}

// filesIn makes items of the files that match a pattern in any letter case, in the order of their
// names. It leaves out hidden ones, and fails rather than pass over a folder that it cannot read.
func filesIn(ctx context.Context, env tools.Env, folder, pattern string) (items []store.Item, _ error) {
	root, top, err := env.Open(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	top, pattern = filepath.ToSlash(top), strings.ToLower(pattern)
	err = fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		below := strings.TrimPrefix(name, top+"/")
		switch {
		case err != nil || ctx.Err() != nil:
			return cmp.Or(err, ctx.Err())
		case name == top && !entry.IsDir():
			return errors.New("it is not a folder")
		case name == top:
		case entry.IsDir() && (hidden(entry.Name()) || !strings.Contains(pattern, "**") && strings.Count(below, "/") >= strings.Count(pattern, "/")):
			return fs.SkipDir
		case !entry.IsDir() && !hidden(entry.Name()) && doublestar.MatchUnvalidated(pattern, strings.ToLower(below)):
			whole := filepath.Join(folder, below)
			items = append(items, store.Item{ID: tools.Printable(filepath.ToSlash(relative(env.Workspace, whole))), Path: whole})
		}
		if len(items) > maxItems {
			return errTooMany
		}
		return nil
	})
	return items, err
}

// hidden reports whether a file manager would hide a name. Office keeps a ~$ file beside each open document.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || slices.Contains([]string{"__MACOSX", "Thumbs.db", "desktop.ini"}, name)
}

// relative returns a path as seen from dir if it lies below that, and otherwise as it is.
func relative(dir, path string) string {
	if name, below := tools.Below(dir, path); below && !strings.HasPrefix(name, "~") {
		return name
	}
	return path
}

func absolute(dir, path string) string {
	if tools.IsRooted(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// withoutOutputs drops the job's own files from those found in its folder, which it finds when it is continued.
func withoutOutputs(m *store.Manifest, found []store.Item) []store.Item {
	own := map[string]bool{m.ArtifactPath: true, m.FinalPath: true}
	if m.Plan != nil {
		own[m.Plan.AggregatePath] = true
	}
	if m.Plan != nil && m.Plan.ItemPath != "" {
		for _, item := range found {
			if result := absolute(m.WorkDir, expand(m.Plan.ItemPath, m, &item)); result != item.Path {
				own[result] = true
			}
		}
	}
	return slices.DeleteFunc(found, func(item store.Item) bool { return own[item.Path] })
}

// commonFolder returns the deepest folder that holds the paths of all the items, or else workDir.
func commonFolder(workDir string, items []store.Item) string {
	common := ""
	for _, item := range items {
		name := cmp.Or(item.Path, item.ID)
		if strings.Contains(name, "://") {
			continue
		}
		folder := filepath.Dir(absolute(workDir, name))
		for common = cmp.Or(common, folder); common != filepath.Dir(common); common = filepath.Dir(common) {
			if _, below := tools.Below(common, folder); below {
				break
			}
		}
	}
	return cmp.Or(common, workDir)
}
