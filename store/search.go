package store

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// depth is how many texts each ranking holds.
	depth = 50
	// fusionK is the constant of reciprocal rank fusion.
	fusionK = 60
	// Fusion puts whatever both rankings hold above the best of either, so a word shared by chance
	// would outrank a paraphrase. Only the best few hits by keyword are fused, then, and only if they
	// have this share of the query's weight. The others fall in among those that come after weakFrom.
	maxStrong, strongShare, weakFrom = 3, 0.25, 5
	// These are BM25's k1 and b.
	saturation, lengthWeight = 1.2, 0.75
)

// A Query is a search of one collection, by Words, by Vector, or by both.
type Query struct {
	Collection Collection
	// Words are plain text: nothing in them has a special meaning.
	Words string
	// Vector is from Model. Only its direction counts.
	Model  string
	Vector []float32
	Limit  int
}

// A Hit is a memory, or a document with one of its passages.
type Hit struct {
	*Entry
	Passage
}

// Search returns the best hits in a scope, which alone decides their order. A memory ranks
// as the better of its text and its relations, so one that has no relations is at no loss.
func (r Reader) Search(s Scope, q Query) ([]Hit, error) {
	shelves, err := r.shelves(s, q.Collection)
	if len(shelves) == 0 {
		return nil, err
	}
	byWords, strong, err := r.byWords(shelves, q.Words)
	if err != nil {
		return nil, err
	}
	byVector, err := r.byVector(shelves, q.Model, q.Vector)
	if err != nil {
		return nil, err
	}
	texts, err := rows[candidate](r, `SELECT id, entry_id, place, body, coalesce(length(sketch), 0) > 0 AS embedded FROM texts WHERE id `+among,
		list(append(byWords.ids(), byVector.ids()...)))
	if err != nil {
		return nil, err
	}
	if len(byVector.best) == 0 {
		strong = depth
	}
	best := fuse(resolve(byVector, texts, q.Collection), resolve(byWords, texts, q.Collection), strong)
	best = best[:min(len(best), q.Limit)]

	ids := make([]EntryID, len(best))
	for i, t := range best {
		ids[i] = t.EntryID
	}
	// The plus keeps SQLite from walking the shelves' index.
	entries, err := rows[*Entry](r, selectEntries+`WHERE e.id `+among+` AND +e.shelf_id `+among, list(ids), idsOf(shelves))
	var hits []Hit
	for _, t := range best {
		if i := slices.IndexFunc(entries, func(e *Entry) bool { return e.ID == t.EntryID }); i >= 0 {
			hits = append(hits, Hit{entries[i], t.Passage})
		}
	}
	return hits, err
}

// A candidate is a text that some ranking holds.
type candidate struct {
	Text
	Embedded bool
}

// resolve returns a ranking's texts in order. One text stands for both of a memory's, in every ranking.
func resolve(ranked *ranking, texts []candidate, c Collection) (resolved []candidate) {
	for _, id := range ranked.ids() {
		i := slices.IndexFunc(texts, func(t candidate) bool { return t.ID == id })
		if i >= 0 && c == Memories {
			entry := texts[i].EntryID
			i = slices.IndexFunc(texts, func(t candidate) bool { return t.EntryID == entry })
		}
		if i >= 0 && !slices.Contains(resolved, texts[i]) {
			resolved = append(resolved, texts[i])
		}
	}
	return resolved
}

// fuse merges two rankings by reciprocal rank. Of byWords, so many are strong.
// A text that has no vector yet is given the benefit of the doubt.
func fuse(byVector, byWords []candidate, strong int) []candidate {
	reciprocal := func(index int) float64 { return 1 / float64(fusionK+index+1) }
	fused, scores := slices.Clone(byVector), map[textID]float64{}
	for i, t := range byVector {
		scores[t.ID] = reciprocal(i)
	}
	for i, t := range byWords {
		if scores[t.ID] == 0 {
			fused = append(fused, t)
		}
		switch {
		case i < strong && !t.Embedded:
			scores[t.ID] = 2 * reciprocal(i)
		case i < strong || !t.Embedded:
			scores[t.ID] += reciprocal(i)
		default:
			scores[t.ID] = max(scores[t.ID], reciprocal(weakFrom+i))
		}
	}
	slices.SortStableFunc(fused, func(a, b candidate) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return fused
}

// byWords ranks the texts of some shelves by BM25, and counts those that match strongly.
func (r Reader) byWords(shelves []shelf, words string) (_ *ranking, strong int, _ error) {
	wanted, lists := queryTokens(words), map[string][][]byte{}
	for _, t := range wanted {
		lists[t.term] = nil
	}
	found, err := rows[postingRow](r, `SELECT term, list FROM postings WHERE shelf_id `+among+` AND term `+among,
		idsOf(shelves), list(slices.Collect(maps.Keys(lists))))
	const usualPosting = 8 // bytes
	postings := 0
	for _, row := range found {
		lists[row.Term], postings = append(lists[row.Term], row.List), postings+len(row.List)/usualPosting
	}
	texts, length := 0, 0
	for _, s := range shelves {
		texts, length = texts+s.Texts, length+s.Length
	}
	usualLength := float32(max(length, 1)) / float32(max(texts, 1))

	scores := make(map[textID]float32, min(postings, texts))
	var matches []scored
	weight, bar := float32(0), float32(math.MaxFloat32)
	for _, t := range wanted {
		matches = matches[:0]
		for _, list := range lists[t.term] {
			for p := range postingsIn(list) {
				if n := float32(p.count(t.next)); n > 0 {
					damping := saturation * (1 - lengthWeight + lengthWeight*float32(p.length)/usualLength)
					matches = append(matches, scored{p.text, n * (saturation + 1) / (n + damping)})
				}
			}
		}
		rarity := float32(math.Log1p((float64(max(texts-len(matches), 0)) + 0.5) / (float64(len(matches)) + 0.5)))
		for _, m := range matches {
			scores[m.text] += rarity * m.score
		}
		// A code or a number, of which vectors make little, is a strong match however long the query.
		if weight += rarity; len(matches) > 0 && len(t.term) > 2 && strings.ContainsAny(t.term, "0123456789") {
			bar = min(bar, rarity/2)
		}
	}
	ranked := &ranking{most: depth}
	for id, score := range scores {
		ranked.offer(id, score)
	}
	for strong < min(len(ranked.best), maxStrong) && ranked.best[strong].score >= min(bar, strongShare*weight) {
		strong++
	}
	return ranked, strong, err
}

// count returns how often the term occurs before next or, if that is empty, at all.
func (p posting) count(next string) int {
	if next == "" {
		return utf8.RuneCount(p.followers)
	}
	return bytes.Count(p.followers, []byte(next))
}

type scored struct {
	text  textID
	score float32
}

// compare puts the better first, and of equals the newer.
func (a scored) compare(b scored) int {
	if a.score == b.score {
		return cmp.Compare(b.text, a.text)
	}
	return cmp.Compare(b.score, a.score)
}

// A ranking keeps the best so many of the texts that it is offered, in order.
type ranking struct {
	most int
	best []scored
}

func (r *ranking) offer(text textID, score float32) {
	offered := scored{text, score}
	if len(r.best) == r.most {
		if offered.compare(r.best[r.most-1]) > 0 {
			return
		}
		r.best = r.best[:r.most-1]
	}
	i, _ := slices.BinarySearchFunc(r.best, offered, scored.compare)
	r.best = slices.Insert(r.best, i, offered)
}

func (r *ranking) ids() []textID {
	ids := make([]textID, len(r.best))
	for i, s := range r.best {
		ids[i] = s.text
	}
	return ids
}
