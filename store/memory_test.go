package store

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func scopeOf(person PersonID) Scope { return ConsoleScope("main", PersonHolder(person), person) }

func remember(t testing.TB, s *Store, scope Scope, contents ...string) {
	write(t, s, func(tx *Tx) error {
		for _, content := range contents {
			if err := tx.AddEntry(scope, &Entry{Type: Fact, Content: content}); err != nil {
				return err
			}
		}
		return nil
	})
}

func search(t testing.TB, s *Store, scope Scope, q Query) (contents []string) {
	t.Helper()
	q.Collection, q.Limit = Memories, 10
	hits, err := s.Search(scope, q)
	if err != nil {
		t.Fatal(err)
	}
	for _, hit := range hits {
		contents = append(contents, hit.Content)
	}
	return contents
}

func TestWordsAreFoundAsPeopleTypeThem(t *testing.T) {
	s, scope := open(t, t.TempDir()), scopeOf("t:1")
	all := []string{
		"用户住在北京朝阳区", "京东的北方仓库", "用户养了一只猫", "每天喝咖啡，用iPhone15付款", "Café Müller opens at nine", "She was running the meetings",
		`use "NEAR" OR a* -b col:x 100%`, "東京タワーが好き", "서울에서 살아요", "ฉันชอบกาแฟมาก", "Will is in IT", "हिन्दी बोलता है", "likes 🍣", "?!",
	}
	remember(t, s, scope, all...)
	for query, want := range map[string]int{
		"北京": 0, "京东": 1, "猫": 2, "我的猫叫什么？": 2, "咖啡": 3, "ＩＰＨＯＮＥ１５": 3, "CAFE muller": 4, "cafe\u0301": 4, "who runs a meeting": 5, "meet\u00adings": 5,
		`"NEAR`: 6, "col:x'); --": 6, "ﾀﾜｰ": 7, "서울": 8, "กาแฟ": 9, "who is Will": 10, "हिन्दी": 11, "🍣": 12,
	} {
		if got := search(t, s, scope, Query{Words: query}); len(got) == 0 || got[0] != all[want] {
			t.Errorf("%q finds %q, want %q first", query, got, all[want])
		}
	}
	for _, query := range []string{"", "*", "%", "\x00\xff", "上海", "runner-up"} {
		if got := search(t, s, scope, Query{Words: query}); got != nil {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestAnotherScopeDoesNotChangeARanking(t *testing.T) {
	s, own := open(t, t.TempDir()), scopeOf("t:1")
	remember(t, s, own, "apple one", "pear two", "pear three")
	before := search(t, s, own, Query{Words: "apple pear"})
	remember(t, s, scopeOf("t:2"), slices.Repeat([]string{"apple"}, 50)...)
	remember(t, s, ConsoleScope("other", PersonHolder("t:1"), "t:1"), slices.Repeat([]string{"apple"}, 50)...)
	if after := search(t, s, own, Query{Words: "apple pear"}); !slices.Equal(before, after) || after[0] != "apple one" {
		t.Errorf("the ranking went from %q to %q", before, after)
	}
}

// indexed returns each posting in the database, or as it should be for the texts there.
func indexed(t *testing.T, s *Store) (stored, wanted []string) {
	rowsOf, err := rows[postingRow](s.Reader, `SELECT term, list FROM postings`)
	texts, err2 := rows[Text](s.Reader, selectTexts)
	totals, err3 := rows[string](s.Reader, `SELECT coalesce(sum(texts), 0) || ' ' || coalesce(sum(length), 0) FROM shelves`)
	if err := errors.Join(err, err2, err3); err != nil {
		t.Fatal(err)
	}
	spell := func(term string, list []byte) (all []string) {
		for p := range postingsIn(list) {
			all = append(all, fmt.Sprint(term, p))
		}
		return all
	}
	for _, row := range rowsOf {
		stored = append(stored, spell(row.Term, row.List)...)
	}
	lists, length := invert(texts)
	for term, list := range lists {
		wanted = append(wanted, spell(term, list)...)
	}
	slices.Sort(stored)
	slices.Sort(wanted)
	return append(stored, totals[0]), append(wanted, fmt.Sprint(len(texts), length))
}

func TestIndexFollowsEveryChangeAndErasureLeavesNothing(t *testing.T) {
	s, random := open(t, t.TempDir()), rand.New(rand.NewPCG(1, 1))
	vocabulary := strings.Fields("tea teas 北京 京 咖啡 x1 ÿ \" 🍣 the")
	sentence := func() (words string) {
		for range 1 + random.IntN(6) {
			words += vocabulary[random.IntN(len(vocabulary))] + " "[:random.IntN(2)]
		}
		return words
	}
	group := ChatHolder(7)
	scopes := []Scope{scopeOf("t:1"), ConsoleScope("main", group, "t:1"), ConsoleScope("main", group, "t:2")}
	live := map[EntryID]Scope{}
	write(t, s, func(tx *Tx) (err error) {
		for i := 0; i < 1500 && err == nil; i++ {
			scope, e := scopes[random.IntN(3)], &Entry{Type: Rule, Content: sentence(), Relations: []Relation{{sentence(), "is"}}}
			ids := slices.Sorted(maps.Keys(live))
			switch choice := random.IntN(8); {
			case choice == 0 && i > 0:
				id := ids[random.IntN(len(ids))]
				_, err = tx.DeleteEntry(live[id], id)
				delete(live, id)
			case choice == 1 && i > 0:
				e.ID = ids[random.IntN(len(ids))]
				err = tx.SaveEntry(live[e.ID], *e)
			case choice == 2:
				_, _, err = tx.AddDocument(scope, fmt.Sprint(i%3), []Passage{{"page 1", sentence()}, {"page 2", sentence()}})
			default:
				err = tx.AddEntry(scope, e)
				live[e.ID] = scope
			}
		}
		return err
	})
	check := func() {
		t.Helper()
		if stored, wanted := indexed(t, s); !slices.Equal(stored, wanted) {
			t.Fatalf("the index has %d postings, and should have %d, or they differ", len(stored), len(wanted))
		}
	}
	check()

	theirs, _ := s.RecordsBy("t:2")
	if !slices.ContainsFunc(theirs, func(r Record) bool { return r.Holder == group && r.Relations != nil }) {
		t.Fatal("the export lacks the group's entries")
	}
	own, _ := s.RecordsHeldBy(PersonHolder("t:1"))
	if !slices.ContainsFunc(own, func(r Record) bool { return len(r.Passages) == 2 }) {
		t.Fatal("the export lacks the documents' passages")
	}
	write(t, s, func(tx *Tx) error { return tx.EraseRecordsBy("t:1") })
	check()
	if left, _ := s.RecordsHeldBy(group); len(left) != len(theirs) {
		t.Errorf("the group keeps %d entries, want the other member's %d", len(left), len(theirs))
	}
	if holders, _ := s.Keepers("main", Memories, "", "", 10); len(holders) != 1 || holders[0].Holder != group {
		t.Errorf("the holders are %q", holders)
	}
	write(t, s, func(tx *Tx) error { return tx.EraseRecordsHeldBy(group) })
	for _, table := range []string{"shelves", "entries", "texts", "postings"} {
		if n, err := rows[int](s.Reader, `SELECT count(*) FROM `+table); err != nil || n[0] != 0 {
			t.Errorf("%s keeps %v rows, %v", table, n, err)
		}
	}
}

func TestEntriesFollowAGroupThatMoves(t *testing.T) {
	s := open(t, t.TempDir())
	conversations := map[string]ConversationID{}
	for _, address := range []string{"old", "new"} {
		write(t, s, func(tx *Tx) error {
			chat, _ := tx.EnsureChat("t", address, false)
			c := &Conversation{Chat: *chat}
			err := tx.AddConversation(c)
			conversations[address] = c.ID
			return err
		})
		scope, _ := s.ScopeOf(conversations[address], "t:1", false)
		remember(t, s, scope, "saved at the "+address+" address")
	}
	version := s.StandingVersion()
	write(t, s, func(tx *Tx) error {
		chat, _ := tx.FindChat("t", "old")
		return tx.MoveChat(chat, "new")
	})
	for address, id := range conversations {
		scope, _ := s.ScopeOf(id, "t:2", false)
		if got := search(t, s, scope, Query{Words: "address"}); len(got) != 2 || s.StandingVersion() == version {
			t.Errorf("the conversation from the %s address finds %q", address, got)
		}
	}
	nobody, _ := s.ScopeOf(conversations["old"], "api:", true)
	if got := search(t, s, nobody.In(AgentLayer), Query{Words: "address"}); got != nil || s.Write(func(tx *Tx) error { return tx.AddEntry(nobody, &Entry{Type: Fact}) }) == nil {
		t.Errorf("a caller without a user finds %q, or can write", got)
	}
}

func randomVector(random *rand.Rand, dimensions int) []float32 {
	vector := make([]float32, dimensions)
	for i := range vector {
		vector[i] = float32(random.NormFloat64())
	}
	return vector
}

// embedAll gives each text that lacks a vector the one that vectorOf returns.
func embedAll(t testing.TB, s *Store, scope Scope, space Space, vectorOf func(Text) []float32) (embedded int) {
	for {
		texts, err := s.Unembedded(scope, space, 1000)
		if err != nil {
			t.Fatal(err)
		}
		if len(texts) == 0 {
			return embedded
		}
		vectors := make([][]float32, len(texts))
		for i, text := range texts {
			vectors[i] = vectorOf(text)
		}
		write(t, s, func(tx *Tx) error { return tx.SaveVectors(scope, space, texts, vectors) })
		embedded += len(texts)
	}
}

func TestNearestVectorIsFoundOnlyInItsSpace(t *testing.T) {
	s, scope, random := open(t, t.TempDir()), scopeOf("t:1"), rand.New(rand.NewPCG(1, 1))
	vectors := map[string][]float32{"refused": nil}
	for i := range 3 * rescored {
		vectors[fmt.Sprint(i)] = randomVector(random, 100)
	}
	remember(t, s, scope, slices.Collect(maps.Keys(vectors))...)
	vectorOf := func(text Text) []float32 { return vectors[text.Body] }
	embedAll(t, s, scope, Space{"a", 100}, vectorOf)
	for _, want := range []string{"0", "77", "599"} {
		near := randomVector(random, 100)
		for i, x := range vectors[want] {
			near[i] += x
		}
		if got := search(t, s, scope, Query{Model: "a", Vector: near}); got[0] != want {
			t.Errorf("the nearest to %s are %q", want, got)
		}
		for _, q := range []Query{{Model: "b", Vector: near}, {Model: "a", Vector: near[:64]}} {
			if got := search(t, s, scope, q); got != nil {
				t.Errorf("a vector of another space finds %q", got)
			}
		}
	}
	remember(t, s, scope, "queued")
	if got := search(t, s, scope, Query{Words: "599 queued, and much else that nobody has saved", Model: "a", Vector: vectors["0"]}); !slices.Contains(got[:5], "599") || !slices.Contains(got[:3], "queued") {
		t.Errorf("a number, or a text that has no vector yet, is missing from the first of %q", got)
	}
	if same, other := embedAll(t, s, scope, Space{"a", 100}, vectorOf), embedAll(t, s, scope, Space{"b", 100}, vectorOf); same != 1 || other != len(vectors)+1 {
		t.Errorf("%d were embedded again for the same model, and %d for another", same, other)
	}
}
