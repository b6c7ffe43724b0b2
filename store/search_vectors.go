package store

import (
	"encoding/binary"
	"math"
	"slices"
)

// No vector is kept in memory. A search reads each text's sketch, which is the signs
// of its vector, and then the whole vectors, at a byte a dimension, of the most promising.
const (
	rescored = 200
	// signsPerByte leaves the top bit set, so that SQL can join sketches as it would strings.
	signsPerByte = 7
)

// A Space is where vectors can be compared: those of one model, and of one length.
type Space struct {
	Model string
	// Dimensions is zero while the model has yet to show it.
	Dimensions int
}

func (s Space) holds(stored Space) bool {
	return s.Model == stored.Model && (s.Dimensions == 0 || s.Dimensions == stored.Dimensions)
}

// Unembedded returns some of a scope's texts that have no vector in a space: memories before
// passages, and the newest first. They are all of one shelf.
func (r Reader) Unembedded(s Scope, space Space, most int) ([]Text, error) {
	shelves, err := r.shelves(s, "")
	for _, collection := range []Collection{Memories, Knowledge} {
		for _, shelf := range shelves {
			if shelf.Collection != collection {
				continue
			}
			lacking := ""
			if space.holds(shelf.Space) {
				lacking = ` AND sketch IS NULL`
			}
			texts, err := rows[Text](r, selectTexts+`WHERE id IN (SELECT id FROM texts WHERE shelf_id = ?`+lacking+` ORDER BY id DESC LIMIT ?)`, shelf.ID, most)
			if err != nil || len(texts) > 0 {
				return texts, err
			}
		}
	}
	return nil, err
}

// SaveVectors stores the vectors of texts from [Reader.Unembedded], and drops any that their
// shelf has in another space. A nil vector marks a text that the model will not take.
func (tx *Tx) SaveVectors(s Scope, space Space, texts []Text, vectors [][]float32) error {
	shelves, err := tx.shelves(s, "")
	i := slices.IndexFunc(shelves, func(s shelf) bool { return s.ID == texts[0].ShelfID })
	if i < 0 {
		return err
	}
	shelf := shelves[i]
	if shelf.Space != space {
		if err := tx.exec(`UPDATE texts SET sketch = NULL, vector = NULL WHERE shelf_id = ? AND sketch IS NOT NULL`, shelf.ID); err != nil {
			return err
		}
		if err := tx.exec(`UPDATE shelves SET model = ?, dimensions = ? WHERE id = ?`, space.Model, space.Dimensions, shelf.ID); err != nil {
			return err
		}
	}
	for i, t := range texts {
		err := tx.exec(`UPDATE texts SET sketch = ?, vector = ? WHERE id = ? AND shelf_id = ?`, sketchOf(t.ID, vectors[i]), quantized(vectors[i]), t.ID, shelf.ID)
		if err != nil {
			return err
		}
	}
	return nil
}

func sketchOf(id textID, vector []float32) []byte {
	if vector == nil {
		return []byte{} // not NULL, which would have it embedded again
	}
	sketch := binary.AppendUvarint(nil, uint64(id))
	for part := range slices.Chunk(vector, signsPerByte) {
		signs := byte(1 << signsPerByte)
		for bit, x := range part {
			if x > 0 {
				signs |= 1 << bit
			}
		}
		sketch = append(sketch, signs)
	}
	return sketch
}

func quantized(vector []float32) (bytes []byte) {
	largest := math.SmallestNonzeroFloat32
	for _, x := range vector {
		largest = max(largest, math.Abs(float64(x)))
	}
	for _, x := range vector {
		bytes = append(bytes, byte(int8(math.Round(float64(x)/largest*math.MaxInt8))))
	}
	return bytes
}

// signTables hold, for each byte of a sketch, what each of its values adds to the product with one vector.
type signTables [][1 << signsPerByte]int16

func (tables signTables) product(sketch []byte) float32 {
	sum := 0
	for i, signs := range sketch[:len(tables)] {
		sum += int(tables[i][signs&(1<<signsPerByte-1)])
	}
	return float32(sum)
}

func tablesFor(vector []float32) signTables {
	tables := make(signTables, (len(vector)+signsPerByte-1)/signsPerByte)
	for i, x := range quantized(vector) {
		table, bit := &tables[i/signsPerByte], 1<<(i%signsPerByte)
		for lower := range bit {
			table[bit|lower] = table[lower] + int16(int8(x))
		}
	}
	return tables
}

// byVector ranks the texts of those shelves whose vectors are in the model's space.
func (r Reader) byVector(shelves []shelf, model string, vector []float32) (*ranking, error) {
	ranked := &ranking{most: depth}
	shelves = slices.DeleteFunc(slices.Clone(shelves), func(s shelf) bool { return s.Space != Space{model, len(vector)} })
	if len(shelves) == 0 || vector == nil {
		return ranked, nil
	}
	promising, tables := ranking{most: rescored}, tablesFor(vector)
	for _, s := range shelves {
		// The subquery keeps out the sketches of a rebuild that has begun since s was read.
		blocks, err := rows[postingRow](r, `SELECT CAST(string_agg(sketch, '') AS BLOB) AS list FROM texts
			WHERE shelf_id = (SELECT id FROM shelves WHERE id = ? AND model = ? AND dimensions = ?) GROUP BY block`, s.ID, model, len(vector))
		if err != nil {
			return nil, err
		}
		for _, block := range blocks {
			for rest := block.List; len(rest) > 0; rest = rest[len(tables):] {
				id, size := binary.Uvarint(rest)
				rest = rest[size:]
				promising.offer(textID(id), tables.product(rest))
			}
		}
	}
	whole, err := rows[struct {
		ID     textID
		Vector []byte
	}](r, `SELECT id, vector FROM texts WHERE id `+among+` AND length(vector) = ?`, list(promising.ids()), len(vector))
	for _, t := range whole {
		var product, squares float32
		for i, b := range t.Vector {
			x := float32(int8(b))
			product, squares = product+x*vector[i], squares+x*x
		}
		ranked.offer(t.ID, product/float32(math.Sqrt(float64(max(squares, 1)))))
	}
	return ranked, err
}
