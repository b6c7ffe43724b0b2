package store

import (
	"cmp"
	"slices"
	"strings"
)

// maxTexts bounds a shelf, and so the time and memory that one search takes.
const maxTexts = 100_000

// An EntryID names an [Entry]. Later entries have higher ids.
type EntryID int64

// An EntryType says what an entry is.
type EntryType string

// The types. Documents make up [Knowledge], and the others [Memories].
const (
	Fact       EntryType = "fact"
	Preference EntryType = "preference"
	Rule       EntryType = "rule"
	Document   EntryType = "document"
)

// Standing reports whether entries of the type hold in every turn, without a search.
func (t EntryType) Standing() bool { return t == Preference || t == Rule }

// An Entry is a memory, or a document in a knowledge base.
type Entry struct {
	ID      EntryID
	ShelfID shelfID
	Agent   string `gorm:"->"`
	Holder  Holder `gorm:"->"`
	Type    EntryType
	// Content is a memory's text, or a document's name.
	Content string
	Tags    []string `gorm:"serializer:json"`
	// An entity is nothing but a name that Relations share, so none outlives its last entry.
	Relations []Relation `gorm:"serializer:json"`
	Author    PersonID
	// Pending says that it has yet to be compared with its author's older entries. It is found all the same.
	Pending bool
	// Alias is the entry that was last merged into this one, and whose id now means it.
	Alias EntryID
	// Revision counts its changes.
	Revision  int
	CreatedAt Instant `gorm:"autoCreateTime:false"`
	UpdatedAt Instant `gorm:"autoUpdateTime:false"`
}

// A Relation says what an entity, such as a person or a project, has to do with an entry.
type Relation struct {
	Entity string `json:"entity"`
	Role   string `json:"relation"`
}

// A Passage is a part of a document. Its Place is such as "page 3".
type Passage struct{ Place, Body string }

// passages returns the texts by which a memory is found.
func (e *Entry) passages() []Passage {
	found := []Passage{{Body: strings.Join(slices.Concat([]string{e.Content}, e.Tags), "\n")}}
	var lines []string
	for _, r := range e.Relations {
		lines = append(lines, r.Entity+": "+r.Role)
	}
	if lines != nil {
		found = append(found, Passage{Place: "relations", Body: strings.Join(lines, "\n")})
	}
	return found
}

const selectEntries = `SELECT e.*, s.agent, s.holder FROM entries e JOIN shelves s ON s.id = e.shelf_id `

// entries returns those in a scope that meet a condition, which may be followed by their order.
func (r Reader) entries(s Scope, c Collection, condition string, args ...any) ([]*Entry, error) {
	shelves, err := r.shelves(s, c)
	if len(shelves) == 0 {
		return nil, err
	}
	return rows[*Entry](r, selectEntries+`WHERE e.shelf_id `+among+` AND `+condition, slices.Insert(args, 0, any(idsOf(shelves)))...)
}

const newestFirst = ` ORDER BY e.updated_at DESC, e.id DESC LIMIT ? OFFSET ?`

// Entries returns a page of a scope's memories or documents, the newest first.
func (r Reader) Entries(s Scope, c Collection, most, skip int) ([]*Entry, error) {
	return r.entries(s, c, `TRUE`+newestFirst, most, skip)
}

// Entry returns the entry that an id means in a scope, or nil.
func (r Reader) Entry(s Scope, id EntryID) (*Entry, error) {
	return first(r.entries(s, "", `e.id = coalesce((SELECT id FROM entries WHERE alias <> 0 AND alias = ?), ?)`, id, id))
}

// DocumentNamed returns a scope's newest document of that name, or nil.
func (r Reader) DocumentNamed(s Scope, name string) (*Entry, error) {
	return first(r.entries(s, Knowledge, `e.content = ?`+newestFirst, name, 1, 0))
}

// OldestPending returns the first pending entry that a scope's author has written to it, or nil.
func (r Reader) OldestPending(s Scope) (*Entry, error) {
	return first(r.entries(s, Memories, `e.pending AND +e.author = ? ORDER BY e.id LIMIT 1`, s.author))
}

// PendingAuthors returns those who have a pending entry in any scope at all.
func (r Reader) PendingAuthors() ([]PersonID, error) {
	return rows[PersonID](r, `SELECT DISTINCT author FROM entries INDEXED BY entries_pending WHERE pending`)
}

// Standing returns a scope's newest preferences and rules.
func (r Reader) Standing(s Scope, most int) ([]*Entry, error) {
	return r.entries(s, Memories, `e.type IN ('preference', 'rule')`+newestFirst, most, 0)
}

// AnyStanding reports whether there is a preference or a rule in any scope at all.
func (r Reader) AnyStanding() (bool, error) {
	found, err := rows[int](r, `SELECT 1 FROM entries WHERE type IN ('preference', 'rule') LIMIT 1`)
	return len(found) > 0, err
}

// StandingVersion changes with each commit that may change the outcome of [Reader.Standing] for some turn. On SQLite it makes no query.
func (s *Store) StandingVersion() uint64 {
	if s.Shared() {
		// During an outage, the rules that were last known are better than none.
		if version, err := rows[uint64](s.Reader, `SELECT coalesce(max(value), 0) FROM counters WHERE name = 'standing'`); err == nil {
			s.writer.standing.Store(version[0])
			return version[0]
		}
	}
	return s.writer.standing.Load()
}

func (tx *Tx) outdateStanding() {
	if tx.Shared() {
		tx.count("standing", 1)
	} else {
		tx.OnCommit(func() { tx.writer.standing.Add(1) })
	}
}

// AddEntry stores and indexes a memory, or a document with its passages, and completes e.
func (tx *Tx) AddEntry(s Scope, e *Entry, passages ...Passage) error {
	collection := Knowledge
	if e.Type != Document {
		collection, passages = Memories, e.passages()
	}
	shelf, err := tx.ownShelf(s, collection)
	if err != nil {
		return err
	}
	if shelf.Texts+len(passages) > maxTexts {
		return ErrScopeFull
	}
	e.ID, e.ShelfID, e.Agent, e.Holder, e.Author = 0, shelf.ID, shelf.Agent, shelf.Holder, s.author
	e.CreatedAt, e.UpdatedAt = tx.Now, tx.Now
	if err := tx.db.Create(e).Error; err != nil {
		return err
	}
	if e.Type.Standing() {
		tx.outdateStanding()
	}
	return tx.addTexts(e, passages)
}

// AddDocument is [Tx.AddEntry] for a document, which replaces any of its name where the scope writes.
func (tx *Tx) AddDocument(s Scope, name string, passages []Passage) (_ *Entry, replaced bool, _ error) {
	old, err := tx.DocumentNamed(s.Own(), name)
	if old != nil {
		err = s.mayChange(old)
	}
	if err != nil {
		return nil, false, err
	}
	added := &Entry{Type: Document, Content: name}
	if err := tx.AddEntry(s, added, passages...); err != nil || old == nil {
		return added, false, err
	}
	return added, true, tx.deleteEntries(old)
}

// SaveEntry stores a change to a memory. Texts that stay the same keep their vectors.
func (tx *Tx) SaveEntry(s Scope, e Entry) error {
	old, err := tx.Entry(s, e.ID)
	if err := cmp.Or(err, s.mayChange(old)); err != nil {
		return err
	}
	if old.Type == Document || e.Type == Document {
		return ErrNoEntry
	}
	e.ID, e.Revision = old.ID, old.Revision+1
	if err := tx.db.Select("type", "content", "tags", "relations", "pending", "alias", "revision", "updated_at").Updates(&e).Error; err != nil {
		return err
	}
	if old.Type.Standing() || e.Type.Standing() {
		tx.outdateStanding()
	}
	texts, err := tx.textsOf(old.ID)
	if err != nil {
		return err
	}
	before, after := old.passages(), e.passages()
	if err := tx.deleteTexts(slices.DeleteFunc(texts, func(t Text) bool { return slices.Contains(after, t.Passage) })); err != nil {
		return err
	}
	return tx.addTexts(old, slices.DeleteFunc(after, func(p Passage) bool { return slices.Contains(before, p) }))
}

// DeleteEntry removes an entry with all that was derived from it, and returns what it was.
func (tx *Tx) DeleteEntry(s Scope, id EntryID) (*Entry, error) {
	e, err := tx.Entry(s, id)
	if err := cmp.Or(err, s.mayChange(e)); err != nil {
		return nil, err
	}
	return e, tx.deleteEntries(e)
}

func (tx *Tx) deleteEntries(entries ...*Entry) error {
	ids := make([]EntryID, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	if slices.ContainsFunc(entries, func(e *Entry) bool { return e.Type.Standing() }) {
		tx.outdateStanding()
	}
	texts, err := tx.textsOf(ids...)
	if err != nil {
		return err
	}
	if err := tx.deleteTexts(texts); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM entries WHERE id `+among, list(ids))
}
