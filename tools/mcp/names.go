package mcp

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	separator = "__"
	maxName   = 64 // characters, as providers allow
	maxPrefix = 32
)

// names gives out tools' names. A name depends on the settings and on its own
// server's list alone, never on which server connected first, so an approval or
// a policy means the same tool after a restart.
//
// Names are compared folded, as a registry does. Each belongs to the server with
// the longest prefix that starts it, and a server is given only its own.
type names struct {
	prefixes []string // one for each server
	reserved []string // folded
}

func newNames(servers []Server) *names {
	n := new(names)
	for _, server := range servers {
		words := strings.FieldsFunc(plain(server.Name), func(r rune) bool { return r == '_' })
		stem, mark := strings.Trim(strings.Join(words, "_"), "-_"), ""
		if stem == "" || !unicode.IsLetter(rune(stem[0])) {
			stem = strings.TrimSuffix("mcp-"+stem, "-")
		}
		if len(stem) > maxPrefix || isForeign(server.Name) {
			mark = digest(server.Name)
		}
		for slices.ContainsFunc(n.prefixes, func(p string) bool { return fold(p) == fold(fit(stem, mark, maxPrefix)) }) {
			mark = digest(server.Name + mark)
		}
		n.prefixes = append(n.prefixes, fit(stem, mark, maxPrefix))
	}
	return n
}

func (n *names) reserve(names ...string) {
	for _, name := range names {
		n.reserved = append(n.reserved, fold(name))
	}
}

// owner returns the prefix of the server to which a name belongs, if there is one.
func (n *names) owner(name string) (owner string) {
	if len(n.prefixes) == 0 {
		return ""
	}
	if name = fold(name); slices.Contains(n.reserved, name) {
		return ""
	}
	for _, prefix := range n.prefixes {
		if strings.HasPrefix(name, fold(prefix)) && len(fold(prefix)) > len(fold(owner)) {
			owner = prefix
		}
	}
	return owner
}

// assign names one server's tools, given by their own distinct names.
func (n *names) assign(prefix string, own []string) []string {
	alike := map[string]int{}
	for _, tool := range own {
		alike[fold(plain(tool))]++
	}
	assigned, used := make([]string, len(own)), map[string]bool{}
	for i, tool := range own {
		stem, mark := plain(tool), ""
		if alike[fold(stem)] > 1 || isForeign(tool) {
			mark = digest(tool)
		}
		for assigned[i] == "" {
			switch name := fit(prefix+separator+stem, mark, maxName); {
			case mark == "" && len(prefix+separator+stem) > maxName, used[fold(name)], slices.Contains(n.reserved, fold(name)):
				mark = digest(tool + mark)
			case n.owner(name) != prefix: // such as git's hub_search, beside a server github
				stem = "-" + stem
			default:
				assigned[i], used[fold(name)] = name, true
			}
		}
	}
	return assigned
}

// plain puts an underscore for each character that a name cannot have.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, name)
}

// isForeign reports whether plain would take from a name what tells it from others.
func isForeign(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
}

// fit returns as much of stem as leaves room for mark, and then mark.
func fit(stem, mark string, most int) string { return stem[:min(len(stem), most-len(mark))] + mark }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("-%x", sum[:3])
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
