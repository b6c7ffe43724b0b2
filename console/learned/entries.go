package learned

import (
	"cmp"
	"errors"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	maxUpload, maxFiles = 50 << 20, 50
	maxHits             = 20
)

// A listing is a page of a shelf's entries, or the hits of a search in it.
type listing struct {
	Shelf  shelf
	Scopes scopeList
	Words  string
	Hits   []store.Hit
	// Last is the entry that another page follows, or nil.
	Last *store.Entry
}

func list(r *web.Request, s shelf) (err error) {
	l := listing{Shelf: s, Words: strings.TrimSpace(r.FormValue("q"))}
	if l.Words != "" {
		l.Hits, err = s.Memory().Find(r.Context(), s.scope(), s.kind, l.Words, maxHits)
	} else {
		l.Hits, l.Last, err = s.following(store.Entry{ID: store.EntryID(r.Number("id")), UpdatedAt: store.Instant(r.Number("at"))})
	}
	if err != nil {
		return err
	}
	if r.Scripted() {
		return r.Fragment("entries", l)
	}
	if l.Scopes, err = s.scopes(r, "", ""); err != nil {
		return err
	}
	if s.HoldsDocuments() {
		return r.Page(r.Say("Knowledge"), "shelf", l)
	}
	return r.Page(r.Say("Memory"), "shelf", l)
}

func (s shelf) following(shown store.Entry) (hits []store.Hit, last *store.Entry, _ error) {
	entries, err := s.Memory().List(s.scope(), s.kind, shown, pageSize+1)
	entries, more := paged(entries)
	if more {
		last = entries[pageSize-1]
	}
	for _, e := range entries {
		hits = append(hits, store.Hit{Entry: e})
	}
	return hits, last, err
}

// entry returns the one that a request names, if it is on the shelf.
func (s shelf) entry(r *web.Request) (*store.Entry, error) {
	e, err := s.Store.Entry(s.scope(), store.EntryID(r.Number("id")))
	if e == nil || (e.Type == store.Document) != s.HoldsDocuments() {
		return nil, cmp.Or(err, r.NotFound())
	}
	return e, nil
}

func edit(r *web.Request, s shelf) (err error) {
	e := &store.Entry{}
	if r.FormValue("id") != "" {
		if e, err = s.entry(r); err != nil {
			return err
		}
	}
	return r.Fragment("memory-form", map[string]any{"Shelf": s, "Entry": e, "Most": memory.MaxContent})
}

func joinTags(tags []string) string { return strings.Join(tags, ", ") }

func noteIn(r *web.Request) (note memory.Note, err error) {
	note.Type = store.EntryType(r.Field("type"))
	note.Tags = strings.FieldsFunc(r.Field("tags"), func(c rune) bool { return strings.ContainsRune(",，、", c) })
	if len(note.Tags) > memory.MaxTags {
		return note, web.Invalid("tags", r.Say("A memory can have at most %d tags.", memory.MaxTags))
	}
	note.Content, err = r.Required("content", memory.MaxContent)
	return note, err
}

func save(r *web.Request, s shelf) error {
	note, err := noteIn(r)
	if err != nil {
		return err
	}
	if r.FormValue("id") == "" {
		_, err = s.Memory().Add(s.scope(), note)
	} else {
		err = s.Memory().Edit(s.scope(), store.EntryID(r.Number("id")), note)
	}
	if err != nil {
		return refused(r, err)
	}
	return r.Redirect(s.Link(""), r.Say("Saved."))
}

// refused shows one of memory's errors, which are worded for whoever gave the text.
func refused(r *web.Request, err error) error {
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return err
	case errors.Is(err, store.ErrNoEntry):
		return r.NotFound()
	}
	return web.Invalid("", r.Say("It cannot be kept: %s.", err.Error()))
}

func remove(r *web.Request, s shelf) error {
	e, err := s.entry(r)
	if err != nil {
		return err
	}
	if err := r.Confirm(r.Say("Delete “%s”? The agent will no longer find it.", text.Excerpt(e.Content, 80)), r.Say("Delete")); err != nil {
		return err
	}
	if err := s.Memory().Delete(s.scope(), e.ID); err != nil && !errors.Is(err, store.ErrNoEntry) {
		return err
	}
	return r.Redirect(s.Link(""), r.Say("Deleted."))
}

func read(r *web.Request, s shelf) error {
	document, err := s.entry(r)
	if err != nil {
		return err
	}
	passages, err := s.Store.Passages(document, pageSize+1, skipped(r))
	if err != nil {
		return err
	}
	passages, more := paged(passages)
	page := map[string]any{"Shelf": s, "Document": document, "Passages": passages, "More": more, "Next": skipped(r) + pageSize}
	if skipped(r) > 0 {
		return r.Fragment("passages", page)
	}
	return r.Fragment("document", page)
}

// upload adds all files that it can, and then names those that it could not.
func upload(r *web.Request, s shelf) error {
	if r.MultipartForm == nil || len(r.MultipartForm.File["files"]) == 0 || len(r.MultipartForm.File["files"]) > maxFiles {
		return web.Invalid("files", r.Say("Choose from 1 to %d files.", maxFiles))
	}
	sent := r.MultipartForm.File["files"]
	if err := s.confirmReplacing(r, sent); err != nil {
		return err
	}
	var problems []string
	for _, file := range sent {
		if err := s.add(r, file); errors.Is(err, store.ErrUnavailable) {
			return err
		} else if err != nil {
			problems = append(problems, r.Say("It cannot be kept: %s.", err.Error()))
		}
	}
	added := r.Say("Documents added: %d.", len(sent)-len(problems))
	if len(problems) > 0 {
		return web.Invalid("files", strings.Join(append(problems, added), "\n"))
	}
	return r.Redirect(s.Link(""), added)
}

func (s shelf) confirmReplacing(r *web.Request, sent []*multipart.FileHeader) error {
	var taken []string
	for i, file := range sent {
		if slices.ContainsFunc(sent[:i], func(other *multipart.FileHeader) bool { return other.Filename == file.Filename }) {
			return web.Invalid("files", r.Say("Two files are named %s, and one would replace the other. Rename one.", file.Filename))
		}
		if old, err := s.Store.DocumentNamed(s.scope(), file.Filename); err != nil {
			return err
		} else if old != nil {
			taken = append(taken, old.Content)
		}
	}
	if taken == nil {
		return nil
	}
	return r.Confirm(r.Say("Replace what is kept as %s?", strings.Join(taken, ", ")), r.Say("Replace"))
}

func (s shelf) add(r *web.Request, file *multipart.FileHeader) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return s.Memory().AddFile(r.Context(), s.scope(), file.Filename, content, r.Field("encoding"))
}
