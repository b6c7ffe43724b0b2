package memory

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func TestPassagesAreShortAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		gaps := rapid.SliceOfN(rapid.SampledFrom([]string{" ", " ", ". ", "\n", "\n\n", "\n\n# ", "。", "，", "\u3000", "\t"}), 1, 4).Draw(t, "gaps")
		var whole strings.Builder
		lineOf := map[string]int{}
		for i := range rapid.IntRange(0, 400).Draw(t, "words") {
			word := fmt.Sprintf("字%dé", i)
			lineOf[word] = 1 + strings.Count(whole.String(), "\n")
			whole.WriteString(word + rapid.SampledFrom(gaps).Draw(t, "gap"))
		}
		passages, joined := split(store.Passage{Body: whole.String()}), ""
		for _, p := range passages {
			if joined += p.Body; p.Body == "" || len(p.Body) > passageSize || !utf8.ValidString(p.Body) {
				t.Fatalf("a passage is %q", p.Body)
			}
			word, _, _ := strings.Cut(p.Body, "é")
			if line := lineOf[word+"é"]; line != 0 && p.Place != fmt.Sprint("line ", line) {
				t.Fatalf("%s is on line %d, not %s", word, line, p.Place)
			}
		}
		for word := range lineOf {
			if !strings.Contains(joined, word) {
				t.Fatalf("%s is lost", word)
			}
		}
		for _, end := range []string{"\r\n", "\r"} {
			if other := split(store.Passage{Body: strings.ReplaceAll(whole.String(), "\n", end)}); fmt.Sprint(other) != fmt.Sprint(passages) {
				t.Fatalf("the line end %q changes the passages", end)
			}
		}
	})
}

func TestConsoleKeepsTextVerbatimWithinItsScope(t *testing.T) {
	m := newMemory(t, nil)
	scope, other := store.ConsoleScope("main", store.PersonHolder("t:2"), "console:admin"), store.ConsoleScope("main", store.PersonHolder("t:3"), "console:admin")
	const first, second = "  *Tea*,\nnot coffee ", "Coffee after all"
	entry, err := m.Add(scope, Note{Content: first, Tags: []string{"drinks", " Drinks "}})
	check(t, err)
	if all, _ := m.List(scope, store.Memories, store.Entry{}, 10); len(all) != 1 || all[0].Content != first || len(all[0].Tags) != 1 || all[0].Pending {
		t.Fatalf("the list is %+v", all)
	}
	if edit, remove := m.Edit(other, entry.ID, Note{Content: second}), m.Delete(other, entry.ID); !errors.Is(edit, store.ErrNoEntry) || !errors.Is(remove, store.ErrNoEntry) {
		t.Errorf("from another scope: %v, %v", edit, remove)
	}
	if m.Edit(scope, entry.ID, Note{Content: strings.Repeat("字", MaxContent+1)}) == nil || m.Edit(scope, entry.ID, Note{store.Document, second, nil}) == nil {
		t.Error("a bad note was taken")
	}
	check(t, m.Edit(scope, entry.ID, Note{Content: second}))
	for words, want := range map[string]int{"tea": 0, "coffee": 1} {
		if hits, _, err := m.Search(t.Context(), scope, store.Memories, words, 5); len(hits) != want {
			t.Errorf("%s finds %v, %v", words, hits, err)
		}
	}
	check(t, m.Delete(scope, entry.ID))
	if all, _ := m.List(scope, store.Memories, store.Entry{}, 10); len(all) != 0 {
		t.Errorf("the list is still %+v", all)
	}
}

func TestPlainTurnMakesNoQuery(t *testing.T) {
	m := newMemory(t, nil)
	turn := &tools.Turn{Task: store.Task{Requester: "t:1"}}
	check(t, m.store.Write(func(tx *store.Tx) error {
		chat, _ := tx.EnsureChat("t", "1", true)
		turn.Conversation.Chat = *chat
		return tx.AddConversation(&turn.Conversation)
	}))
	if guide := m.guide(turn); guide != "" {
		t.Fatalf("the guide is %q", guide)
	}
	_, err := m.Add(store.ConsoleScope(store.DefaultAgent, store.PersonHolder("t:1"), "t:9"), Note{Type: store.Rule, Content: "Be brief"})
	check(t, err)
	guide := m.guide(turn)
	check(t, m.store.Close())
	if again := m.guide(turn); again != guide || !strings.Contains(guide, "Be brief") {
		t.Errorf("the guide was %q, and without a database is %q", guide, again)
	}
}
