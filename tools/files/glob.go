package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawgate/clawgate/tools"
)

// These bound the alternatives of a pattern, which multiply.
const maxBraces, maxCommas = 4, 40

type globArgs struct {
	Pattern string         `json:"pattern"`
	Path    tools.ReadPath `json:"path,omitempty" alias:"dir,directory"`
}

// Normalize moves the pattern's leading folders into the path, where they are
// judged. What remains is only compared with names found below that path.
func (a *globArgs) Normalize() error {
	pattern := strings.TrimRight(filepath.ToSlash(a.Pattern), "/")
	base, rest := doublestar.SplitPattern(pattern)
	switch {
	case rest == "" || !doublestar.ValidatePattern(rest):
		return errors.New("pattern is not a glob such as **/*.{csv,txt}; check its brackets")
	case slices.Contains(strings.Split(rest, "/"), ".."):
		return errors.New(`pattern can have ".." only in its leading folders, before any wildcard`)
	case strings.Count(rest, "{") > maxBraces || strings.Count(rest, ",") > maxCommas:
		return errors.New("pattern has too many {} alternatives; search in several calls")
	case a.Path == "" || tools.IsRooted(base):
		a.Path = tools.ReadPath(base)
	default:
		a.Path += tools.ReadPath("/" + base)
	}
	a.Pattern = rest
	return nil
}

func glob(ctx context.Context, env tools.Env, a globArgs) (tools.Result, error) {
	var out page
	w := walker{visit: func(_ *os.Root, entry fs.DirEntry, name string) bool {
		if !doublestar.MatchUnvalidated(a.Pattern, name) {
			return true
		}
		hit := Display(env, filepath.Join(string(a.Path), name))
		if entry.IsDir() {
			hit += string(filepath.Separator)
		}
		return out.addHit(hit)
	}}
	if !strings.Contains(a.Pattern, "**") {
		w.depth = strings.Count(a.Pattern, "/") + 1
	}
	return at(env, a.Path, func(p place) (tools.Result, error) {
		err := w.walk(ctx, p)
		if out.lines == 0 {
			out.note("No matches in %s. Only **/ looks into folders at any depth.", p.shown)
		}
		w.report(&out)
		return out.result(), err
	})
}
