package batch

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// expand fills in a template. What has no value stays as it is, and a value is never expanded in turn.
func expand(template string, m *store.Manifest, item *store.Item) string {
	return replace(template, func(name string) string { return valueOf(name, m, item) })
}

// unfilled returns the placeholders of a template that have no value.
func unfilled(template string, m *store.Manifest, item *store.Item) (names []string) {
	replace(template, func(name string) string {
		if valueOf(name, m, item) == "" {
			names = append(names, "{{"+name+"}}")
		}
		return ""
	})
	return names
}

func replace(template string, value func(name string) string) string {
	var b strings.Builder
	for {
		before, rest, _ := strings.Cut(template, "{{")
		name, after, closed := strings.Cut(rest, "}}")
		if !closed {
			return b.String() + template
		}
		b.WriteString(before + cmp.Or(value(strings.TrimSpace(name)), "{{"+name+"}}"))
		template = after
	}
}

func valueOf(name string, m *store.Manifest, item *store.Item) string {
	switch name {
	case "schema":
		return m.Schema
	case "artifactPath":
		if m.Plan != nil && m.Plan.AggregatePath != "" {
			return m.Plan.AggregatePath
		}
		return m.ArtifactPath
	case "task.inputDir":
		return m.InputDir
	case "task.outputDir":
		return filepath.Dir(cmp.Or(m.ArtifactPath, m.FinalPath, filepath.Join(m.WorkDir, "output", "any")))
	}
	switch {
	case item == nil:
	case name == "item.id":
		return item.ID
	case name == "item.safeId":
		return safeID(item.ID)
	case name == "item.title":
		return cmp.Or(item.Title, item.ID)
	case name == "item.path":
		return relative(m.WorkDir, cmp.Or(item.Path, item.ID))
	}
	return ""
}

// safeID returns a file name that no other id has, even where letter case does not count.
func safeID(id string) string {
	safe := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, text.Tail(id, 50))
	if safe == strings.ToLower(id) && safe == id {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s.%x", safe, sum[:5])
}
