package memory

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

// The actions of a verdict.
const (
	insert  = "insert"
	skip    = "skip"
	update  = "update"
	replace = "replace"
)

const maxRelations, maxEntity, maxRole = 8, 60, 120

// A verdict is what the model makes of a new entry. It only chooses among texts
// that people saved, and writes none. The zero verdict keeps the entry as it is.
type verdict struct {
	Action string
	// Older are candidates, counted from 1.
	Older    []int
	Entities []store.Relation
}

// parse returns a verdict only if all of it is sound. Its errors quote nothing, as they are logged.
func (c comparison) parse(reply string) (v verdict, _ error) {
	start, end := strings.Index(reply, "{"), strings.LastIndex(reply, "}")
	if start < 0 || end < start || json.Unmarshal([]byte(reply[start:end+1]), &v) != nil {
		return verdict{}, errors.New("the model's reply is not the JSON asked for")
	}
	v.Action, v.Older = fold(v.Action), slices.Compact(slices.Sorted(slices.Values(v.Older)))
	switch n := len(v.Older); {
	case v.Action == insert:
		v.Older = nil
	case n == 0 || v.Older[0] < 1 || v.Older[n-1] > len(c.candidates):
		return verdict{}, errors.New("the model's reply names no entry, or one that it was not shown")
	case v.Action != replace && (n > 1 || v.Action != skip && v.Action != update):
		return verdict{}, errors.New("the model's reply has no action that fits the entries that it names")
	}
	var relations []store.Relation
	for _, r := range v.Entities[:min(len(v.Entities), maxRelations)] {
		r.Entity, r.Role = text.Excerpt(tools.Printable(r.Entity), maxEntity), text.Excerpt(tools.Printable(r.Role), maxRole)
		if i := slices.IndexFunc(c.known, func(name string) bool { return strings.EqualFold(name, r.Entity) }); i >= 0 {
			r.Entity = c.known[i]
		}
		if r.Entity != "" && !slices.Contains(relations, r) {
			relations = append(relations, r)
		}
	}
	v.Entities = relations
	return v, nil
}

// settle carries out a verdict, on those entries that are still as the model saw them.
func (c comparison) settle(tx *store.Tx, scope store.Scope, v verdict) error {
	judged := []*store.Entry{c.entry}
	for _, number := range v.Older {
		judged = append(judged, c.candidates[number-1])
	}
	var older []*store.Entry
	for _, seen := range judged {
		now, err := tx.Entry(scope, seen.ID)
		switch same := now != nil && now.ID == seen.ID && now.Revision == seen.Revision; {
		case err != nil, !same && seen == c.entry:
			return err
		case same && seen != c.entry:
			older = append(older, seen)
		}
	}
	kept := *c.entry
	kept.Pending, kept.Relations = false, v.Entities
	if v.Action != replace && older != nil {
		kept, older = merge(*older[0], kept, v.Action), []*store.Entry{c.entry}
	}
	for _, gone := range older {
		if _, err := tx.DeleteEntry(scope, gone.ID); err != nil {
			return err
		}
	}
	return tx.SaveEntry(scope, kept)
}

// merge returns an older entry that has taken in a newer. A preference or rule stays one, whichever of them said so.
func merge(older, newer store.Entry, action string) store.Entry {
	if action == update {
		older.Content, older.Relations = newer.Content, newer.Relations
	}
	if newer.Type.Standing() {
		older.Type = newer.Type
	}
	tags := union(newer.Tags, older.Tags)
	older.Tags, older.Alias, older.UpdatedAt = tags[:min(len(tags), MaxTags)], newer.ID, newer.UpdatedAt
	return older
}
