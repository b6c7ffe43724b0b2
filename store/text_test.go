package store

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestEscapedTextIsValidAndComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := []string{"\x00", "a", "\xf4", "\x8f", "\xb8", "\x80", "\xff", "\uFFFD", "\U0010FE00", "\U0010FEFF", "\U0010FFFF", "数"}
		checkEscaping(t, strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
	})
}

func FuzzEscapedTextComesBack(f *testing.F) {
	f.Add("a\x00数\xff\U0010FE41\xf4\x8f")
	f.Fuzz(func(t *testing.T, s string) { checkEscaping(t, s) })
}

func checkEscaping(t rapid.TB, s string) {
	if escaped := escape(s); !utf8.ValidString(escaped) || strings.Contains(escaped, "\x00") || unescape(escaped) != s {
		t.Fatalf("%q becomes %q, and then %q", s, escaped, unescape(escaped))
	}
}

func TestAwkwardTextIsKeptFoundExportedAndErased(t *testing.T) {
	s := open(t, t.TempDir())
	populate(t, s, awkward)
	inJSON := string([]rune(awkward)) // which has no invalid bytes
	turns, err := s.Turns(1, 0, 1)
	if err != nil || turns[0].Steps[0].Text != awkward || turns[0].Task.Input.Text != inJSON {
		t.Fatalf("got %+v, %v", turns, err)
	}
	if notes, err := s.Notes("1", "keynul\x00"); notes["key"+awkward] != awkward {
		t.Errorf("got %q, %v", notes, err)
	}
	if found := search(t, s, scopeOf("1:1"), Query{Words: "\x00数据\xff"}); len(found) != 1 || found[0] != "found "+awkward {
		t.Errorf("got %q", found)
	}
	for keyword, want := range map[string]int{"NEEDLE": 1, "n_edle": 0, "nul": 1, "absent\x00\xff": 0} {
		if found, err := s.Traces(TraceFilter{Keyword: keyword}, 9); len(found) != want || err != nil {
			t.Errorf("%q finds %d: %v", keyword, len(found), err)
		}
	}

	request := &Task{ConversationID: 2, Requester: "1:1"}
	write(t, s, func(tx *Tx) error {
		return errors.Join(tx.exec(`UPDATE chats SET direct = FALSE`), tx.AddConversation(&Conversation{Chat: Chat{ID: 1}}), tx.AddTask(request))
	})
	footprint, err := s.FootprintOf(*request)
	var input string
	err = errors.Join(err, s.Export(footprint, func(list string, record map[string]any) error {
		if list == "messages" {
			input = fmt.Sprint(record["input"])
		}
		return nil
	}))
	var exported Message
	if err := errors.Join(err, json.Unmarshal([]byte(input), &exported)); err != nil || exported.Text != inJSON || exported.Quote != nil {
		t.Errorf("the export has %q: %v", input, err)
	}
	if err := s.Erase(footprint, s.Write); err != nil {
		t.Fatal(err)
	}
	if err := s.Scrub(); err != nil {
		t.Error(err)
	}
	wantRows(t, s, `SELECT text FROM steps UNION ALL SELECT content FROM entries`, "")
}

// An index of PostgreSQL's takes no entry of more than about 2,700 bytes.
func TestLongNamesOfJobsAndItemsAreToldApart(t *testing.T) {
	s := open(t, t.TempDir())
	addTask(t, s)
	long := `\`
	for range 300 {
		long += rand.Text()
	}
	m := &Manifest{ConversationID: 1, Key: long}
	write(t, s, func(tx *Tx) error {
		err := tx.PutManifest(m)
		_, more := tx.AddItems(m, []Item{{ID: long + "a"}, {ID: long + "b"}, {ID: long + "a"}})
		return errors.Join(err, more, tx.AddCitations(1, []string{strings.ReplaceAll(long[:2000], "A", "\x00") + "\xff"}))
	})
	found, err := s.ManifestByKey(1, long)
	item, more := s.Item(m.ID, long+"b")
	if found == nil || item == nil || item.Seq != 2 || m.Pending != 2 {
		t.Error(found != nil, item != nil, m.Pending, err, more)
	}
}
