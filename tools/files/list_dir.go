package files

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"

	"github.com/clawgate/clawgate/tools"
)

type listArgs struct {
	Path   tools.ReadPath `json:"path,omitempty" alias:"dir,directory"`
	Offset int            `json:"offset,omitempty" offer:"no"` // entries to skip; named by a full page
}

func (a *listArgs) Normalize() error {
	if a.Offset < 0 {
		return errors.New("offset cannot be negative")
	}
	return nil
}

func listDir(_ context.Context, env tools.Env, a listArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		folder, err := p.folder()
		if err != nil {
			return tools.Result{}, err
		}
		defer folder.Close()
		entries, err := entriesOf(folder)
		if err != nil {
			return tools.Result{}, err
		}
		var out page
		for i := a.Offset; i < len(entries); i++ {
			if !out.add(kindAndSize(entries[i]) + "\t" + Display(env, filepath.Join(string(a.Path), entries[i].Name()))) {
				out.note("%d more entries follow. Continue with offset=%d.", len(entries)-i, i)
				break
			}
		}
		if out.lines == 0 {
			out.note("Nothing to list: %s has %d entries.", p.shown, len(entries))
		}
		return out.result(), nil
	})
}

func kindAndSize(entry fs.DirEntry) string {
	switch info, err := entry.Info(); {
	case entry.IsDir():
		return "dir\t-"
	case entry.Type()&fs.ModeSymlink != 0:
		return "link\t-"
	case err == nil && info.Mode().IsRegular():
		return "file\t" + strconv.FormatInt(info.Size(), 10)
	}
	return "other\t-"
}
