package batch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
)

const (
	// unknownSize is that of no file, so the aggregate is rebuilt before it is extended.
	unknownSize = -1
	// idKey names the item in a JSON entry.
	idKey = "item_id"
	// pageSize is how many results a rebuild holds at once.
	pageSize = 64
)

// An aggregate is the file with the results of a manifest's items.
//
// It is extended without a sync before the items are stored as done, together with its
// size. So after a crash it either has that size or is rebuilt, and holds no item twice.
type aggregate struct {
	store *store.Store
	env   tools.Env
	*store.Manifest
}

// layout returns what comes before, between and after the entries.
func (a aggregate) layout() (head, between, tail string) {
	switch a.Plan.Aggregate {
	case skills.AggregateArray:
		return "[\n", ",\n", "\n]\n"
	case skills.AggregateMarkdown:
		return "", "\n", ""
	}
	return "", "", ""
}

// writeEntry adds the entry of an item to those of so many before it.
func (a aggregate) writeEntry(b *bytes.Buffer, item store.Item, before int) {
	if _, between, _ := a.layout(); before > 0 {
		b.WriteString(between)
	}
	result := resultOf(a.Plan.Output, item.Outcome)
	if a.Plan.Aggregate == skills.AggregateMarkdown {
		if a.Plan.Output == skills.OutputJSON {
			result = text.CodeBlock(result)
		}
		b.WriteString("## " + text.Excerpt(cmp.Or(item.Title, item.ID), maxField) + "\n\n" + result + "\n")
		return
	}
	members := []member{{"result", encode(result)}}
	if a.Plan.Output == skills.OutputJSON {
		members, _ = membersOf(result) // it has passed its check
	}
	b.WriteString(`{"` + idKey + `":` + string(encode(item.ID)))
	for _, m := range members {
		if m.key == idKey { // a field of the document's own, unless it repeats ours
			if bytes.Equal(m.value, encode(item.ID)) {
				continue
			}
			m.key = "result_" + idKey
		}
		b.WriteString("," + string(encode(m.key)) + ":" + string(m.value))
	}
	if b.WriteByte('}'); a.Plan.Aggregate == skills.AggregateLines {
		b.WriteByte('\n')
	}
}

var errAltered = errors.New("the file is not as the runner left it")

// extend adds the results of items that are about to be stored as done, and returns the size to store with them.
func (a aggregate) extend(items []store.Item) (size int64, _ error) {
	var entries bytes.Buffer
	for i, item := range items {
		a.writeEntry(&entries, item, a.Done+i)
	}
	_, _, tail := a.layout()
	entries.WriteString(tail)
	path, err := a.env.Turn.Permit(a.Plan.AggregatePath, true)
	if err != nil {
		return 0, err
	}
	size = a.AggregateSize
	if err = a.replaceEnd(path, size, len(tail), entries.Bytes()); err != nil {
		if size, err = a.rebuild(); err == nil {
			err = a.replaceEnd(path, size, len(tail), entries.Bytes())
		}
	}
	return size - int64(len(tail)) + int64(entries.Len()), err
}

// replaceEnd writes over the last bytes of a file, if that has the expected size.
func (a aggregate) replaceEnd(path string, size int64, last int, content []byte) error {
	root, name, err := a.env.Open(path)
	if err != nil {
		return err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0) // a pipe must not hold it up
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != size {
		return cmp.Or(err, errAltered)
	}
	_, err = f.WriteAt(content, size-int64(last))
	return err
}

// rebuild writes the whole file durably from the store, in the order of the items, and returns its size.
func (a aggregate) rebuild() (int64, error) {
	path, err := a.env.Turn.Permit(a.Plan.AggregatePath, true)
	if err != nil {
		return 0, err
	}
	head, _, _ := a.layout()
	content := &storedEntries{aggregate: a}
	content.page.WriteString(head)
	err = files.Replace(a.env, path, content)
	return content.size, err
}

// storedEntries reads the aggregate that the store holds, a page at a time.
type storedEntries struct {
	aggregate
	page          bytes.Buffer
	lastSeq, read int
	size          int64
	ended         bool
}

func (s *storedEntries) Read(p []byte) (int, error) {
	for s.page.Len() == 0 {
		if s.ended {
			return 0, io.EOF
		}
		items, err := s.store.DoneItems(s.Manifest, s.lastSeq, pageSize)
		if err != nil {
			return 0, err
		}
		for _, item := range items {
			s.writeEntry(&s.page, item, s.read)
			s.lastSeq, s.read = item.Seq, s.read+1
		}
		if s.ended = len(items) < pageSize; s.ended {
			_, _, tail := s.layout()
			s.page.WriteString(tail)
		}
	}
	n, err := s.page.Read(p)
	s.size += int64(n)
	return n, err
}
