package memory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The limits of a [Note].
const (
	MaxContent = 2000 // characters
	MaxTags    = 10
	maxTag     = 40
)

// A Note is the part of a memory that its author gives. An empty Type means a fact.
type Note struct {
	Type    store.EntryType
	Content string
	Tags    []string
}

// check refuses a note that cannot be kept, and tidies its type and tags.
func (n *Note) check() error {
	n.Type = cmp.Or(store.EntryType(fold(string(n.Type))), store.Fact)
	n.Tags = union(n.Tags)
	switch length := utf8.RuneCountInString(n.Content); {
	case n.Type != store.Fact && !n.Type.Standing():
		return errors.New("type must be fact, preference or rule")
	case strings.TrimSpace(n.Content) == "":
		return errors.New("content is empty")
	case length > MaxContent:
		return fmt.Errorf("content has %d characters, over the limit of %d; save one point at a time, or add a file to the knowledge base", length, MaxContent)
	case len(n.Tags) > MaxTags:
		return fmt.Errorf("there are over %d tags", MaxTags)
	}
	return nil
}

// write puts a note in an entry, without the gateway's secrets.
func (m *Memory) write(n Note, e *store.Entry) {
	e.Type, e.Content, e.Tags = n.Type, m.clean(n.Content), nil
	for _, tag := range n.Tags {
		e.Tags = append(e.Tags, text.Head(m.clean(tag), maxTag))
	}
}

func (m *Memory) clean(s string) string { return tools.Printable(m.config.Mask.Hide(s)) }

// union returns each tag once, and stops at one too many.
func union(lists ...[]string) (tags []string) {
	for _, tag := range slices.Concat(lists...) {
		tag = strings.Join(strings.Fields(tag), " ")
		if tag != "" && len(tags) <= MaxTags && !slices.ContainsFunc(tags, func(seen string) bool { return strings.EqualFold(seen, tag) }) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// parseID reads an id with or without its #. It returns zero, which no entry has, for anything else.
func parseID(s string) store.EntryID {
	id, _ := strconv.ParseInt(strings.TrimLeft(strings.TrimSpace(s), "#＃"), 10, 64)
	return store.EntryID(id)
}

// describe puts an entry on one line for the model. What people wrote is quoted, so it cannot pass for another line.
func describe(e *store.Entry) string {
	line := fmt.Sprintf("#%d %s (%s, %s", e.ID, e.Type, e.Holder.Layer(), e.UpdatedAt.Time().Format(time.DateOnly))
	if e.Holder.Layer() == store.ChatLayer {
		line += ", by " + string(e.Author)
	}
	line += fmt.Sprintf("): %q", e.Content)
	if len(e.Tags) > 0 {
		line += fmt.Sprintf(" tags %q", e.Tags)
	}
	parts := []string{line}
	for _, r := range e.Relations {
		parts = append(parts, fmt.Sprintf("[%q: %q]", r.Entity, r.Role))
	}
	return strings.Join(parts, " ")
}

func lines[T any](items []T, line func(T) string) string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = line(item)
	}
	return strings.Join(all, "\n")
}

func describeHit(h store.Hit) string {
	if h.Type != store.Document {
		return describe(h.Entry)
	}
	return fmt.Sprintf("[#%d %q, %s]\n%s\n", h.ID, h.Content, h.Place, h.Body)
}
