package store

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// The keyword index is a plain table, since a full-text table would rank by the statistics of
// all scopes together, and differs between databases. A row holds one term's postings for a
// block of one shelf's texts, so a common word is read in a few rows.
const blockSize = 512

type textID int64

// A Text is what a search finds, and what has a vector.
type Text struct {
	ID      textID
	ShelfID shelfID
	EntryID EntryID
	Block   int
	Passage
}

// A posting says that a text has a term.
type posting struct {
	text textID
	// length counts all the text's tokens.
	length int
	// followers has a character for each occurrence: the token's next, or a space.
	followers []byte
}

// appendTo writes no zero byte, so that SQL can join lists as it would strings.
func (p posting) appendTo(list []byte) []byte {
	for _, n := range []int{int(p.text), p.length, len(p.followers)} {
		list = binary.AppendUvarint(list, uint64(n))
	}
	return append(list, p.followers...)
}

func postingsIn(list []byte) iter.Seq[posting] {
	return func(yield func(posting) bool) {
		for rest := list; len(rest) > 0; {
			var fields [3]int
			for i := range fields {
				n, size := binary.Uvarint(rest)
				fields[i], rest = int(n), rest[size:]
			}
			if !yield(posting{textID(fields[0]), fields[1], rest[:fields[2]]}) {
				return
			}
			rest = rest[fields[2]:]
		}
	}
}

// invert returns the postings of some texts by term, and their total length.
func invert(texts []Text) (lists map[string][]byte, total int) {
	lists, known, followers := map[string][]byte{}, stems{}, map[string][]byte{}
	for _, t := range texts {
		length := 0
		clear(followers)
		for token := range tokens(t.Body) {
			term := known.of(token.term)
			followers[term] = append(followers[term], cmp.Or(token.next, " ")...)
			length++
		}
		for term, own := range followers {
			lists[term] = posting{t.ID, length, own}.appendTo(lists[term])
		}
		total += length
	}
	return lists, total
}

func (r Reader) textsOf(entries ...EntryID) ([]Text, error) {
	return rows[Text](r, selectTexts+`WHERE entry_id `+among, list(entries))
}

const selectTexts = `SELECT id, shelf_id, entry_id, block, place, body FROM texts `

func (tx *Tx) addTexts(e *Entry, passages []Passage) error {
	if len(passages) == 0 {
		return nil
	}
	added, err := rows[int](tx.Reader, `SELECT added FROM shelves WHERE id = ?`, e.ShelfID)
	if err != nil {
		return err
	}
	texts, block := make([]Text, len(passages)), added[0]/blockSize
	for i, p := range passages {
		texts[i] = Text{ShelfID: e.ShelfID, EntryID: e.ID, Block: block, Passage: p}
		if err := tx.db.Create(&texts[i]).Error; err != nil {
			return err
		}
	}
	lists, length := invert(texts)
	if err := tx.appendPostings(e.ShelfID, block, lists); err != nil {
		return err
	}
	return tx.exec(`UPDATE shelves SET texts = texts + ?, length = length + ?, added = added + ? WHERE id = ?`, len(texts), length, len(texts), e.ShelfID)
}

func (tx *Tx) appendPostings(shelf shelfID, block int, lists map[string][]byte) error {
	spelled := make(map[string]string, len(lists))
	for term, list := range lists {
		spelled[term] = hex.EncodeToString(list)
	}
	encoded, _ := json.Marshal(spelled) // strings
	decoded := `unhex(value) FROM json_each(?)`
	if tx.Shared() {
		decoded = `decode(value, 'hex') FROM json_each_text(?)`
	}
	return tx.exec(`INSERT INTO postings (shelf_id, term, block, list) SELECT ?, key, ?, `+decoded+` WHERE TRUE
		ON CONFLICT (shelf_id, term, block) DO UPDATE SET list = CAST(postings.list || excluded.list AS BLOB)`, shelf, block, string(encoded))
}

type postingRow struct {
	Term string
	List []byte
}

func (tx *Tx) deleteTexts(texts []Text) error {
	type place struct {
		shelf shelfID
		block int
	}
	blocks := map[place][]Text{}
	for _, t := range texts {
		at := place{t.ShelfID, t.Block}
		blocks[at] = append(blocks[at], t)
	}
	for at, texts := range blocks {
		if err := tx.deleteFromBlock(at.shelf, at.block, texts); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) deleteFromBlock(shelf shelfID, block int, texts []Text) error {
	gone := map[textID]bool{}
	for _, t := range texts {
		gone[t.ID] = true
	}
	theirs, length := invert(texts)
	touched, err := rows[postingRow](tx.Reader, `DELETE FROM postings WHERE shelf_id = ? AND block = ? AND term `+among+` RETURNING term, list`,
		shelf, block, list(slices.Collect(maps.Keys(theirs))))
	if err != nil {
		return err
	}
	kept := map[string][]byte{}
	for _, row := range touched {
		for p := range postingsIn(row.List) {
			if !gone[p.text] {
				kept[row.Term] = p.appendTo(kept[row.Term])
			}
		}
	}
	if err := tx.appendPostings(shelf, block, kept); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM texts WHERE id `+among, list(slices.Collect(maps.Keys(gone)))); err != nil {
		return err
	}
	return tx.exec(`UPDATE shelves SET texts = texts - ?, length = length - ? WHERE id = ?`, len(texts), length, shelf)
}
