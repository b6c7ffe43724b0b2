package policy

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/clawgate/clawgate/tools"
)

const (
	inWorkspace = "${workspace}"
	inWorkDir   = "${cwd}"
)

// A pattern is an Ant-style pattern for paths, in three parts that follow each other.
type pattern struct {
	anchor  string // a placeholder, or nothing
	literal string // the names before the first with a wildcard
	wild    string // the rest, folded and in doublestar's syntax
}

// A target is what a pattern is tried on.
type target struct {
	tools.Access
	scope tools.Scope
	tree  bool // all that is below the path counts too
}

// parsePattern's error continues a sentence that starts with the pattern.
func parsePattern(s string) (p pattern, _ error) {
	s = strings.ReplaceAll(strings.TrimSpace(s), `\`, "/")
	if strings.HasSuffix(s, "/") {
		s += "**"
	}
	if slices.Contains(strings.Split(s, "/"), "..") {
		return p, errors.New(`has "..", which no resolved path has`)
	}
	switch first, _, _ := strings.Cut(strings.ToLower(s), "/"); {
	case first == inWorkspace || first == inWorkDir:
		p.anchor, s = first, s[strings.Index(s, "}")+1:]
	case first == "~":
		home, err := os.UserHomeDir()
		if err != nil {
			return p, errors.New("starts with ~, but there is no home folder")
		}
		s = filepath.ToSlash(home) + s[1:]
	case first == "**" || strings.HasPrefix(s, "/") || len(first) == 2 && first[1] == ':':
	default:
		return p, errors.New("must start with /, a drive, ~/, **/, ${workspace}/ or ${cwd}/")
	}
	if strings.Contains(s, "${") {
		return p, errors.New("may have ${workspace} or ${cwd} at its start, and no other placeholder")
	}
	if s != "" {
		s = path.Clean(s)
	}
	end := len(s)
	if i := strings.IndexAny(s, "*?"); i >= 0 {
		end = max(strings.LastIndex(s[:i], "/"), 0)
	}
	p.literal, p.wild = s[:end], escape(s[end:], "[]{}")
	return p, nil
}

// covers reports whether all of the target matches, as an allow needs.
func (p pattern) covers(t target) bool {
	// Ignoring case must not take another chat's workspace for this one.
	if p.anchor == inWorkspace && !t.Inside || t.tree && path.Base(p.wild) != "**" {
		return false
	}
	return match(p.from(p.start(t.scope)), t.Path)
}

// touches reports whether any of the target may match. It also follows links in
// the pattern's literal start, which for an allow would let a new link widen access.
func (p pattern) touches(t target) bool {
	starts := []string{p.start(t.scope)}
	if resolved, err := tools.Resolve(starts[0]); err == nil && filepath.IsAbs(starts[0]) {
		starts = append(starts, resolved)
	}
	for _, start := range starts {
		glob := p.from(start)
		for end := len(glob); end >= 0; end = strings.LastIndex(glob[:end], "/") {
			if match(glob[:end], t.Path) {
				return true
			}
			if !t.tree {
				break
			}
		}
	}
	return false
}

func (p pattern) start(scope tools.Scope) string {
	switch p.anchor {
	case inWorkspace:
		return filepath.Join(scope.Workspace, p.literal)
	case inWorkDir:
		return filepath.Join(scope.WorkDir, p.literal)
	}
	return p.literal
}

func (p pattern) from(start string) string { return escape(slashed(start), `[]{}*?\`) + p.wild }

func match(glob, name string) bool {
	name = folded(slashed(name))
	// doublestar does not always take "a*/**" to include the folder "a".
	folder, isTree := strings.CutSuffix(glob, "/**")
	return doublestar.MatchUnvalidated(glob, name) || isTree && match(folder, name)
}

func slashed(name string) string { return strings.TrimSuffix(filepath.ToSlash(name), "/") }

// folded makes one of the spellings of a name that some systems take for the same: in another case, or with accents as characters of their own.
func folded(s string) string { return norm.NFC.String(strings.ToLower(s)) }

// escape returns s folded, with the special characters made literal.
func escape(s, special string) string {
	var escaped strings.Builder
	for _, r := range folded(s) {
		if strings.ContainsRune(special, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
