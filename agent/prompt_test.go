package agent

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/agent/llm"
)

// TestMain fixes the seed of the properties. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// drawTurn returns a turn whose texts are runs of characters that cost more or fewer tokens.
func drawTurn(t *rapid.T) []entry {
	run := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.SampledFrom([]string{"a", "7", "汉", "😀"}).Draw(t, "character"), rapid.SampledFrom([]int{1, 150, 400, 3000}).Draw(t, "length"))
	})
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) entry {
		role := rapid.SampledFrom([]llm.Role{llm.Tool, llm.Tool, llm.User, llm.Assistant}).Draw(t, "role")
		return newEntry(llm.Message{Role: role, Text: strings.Join(rapid.SliceOfN(run, 0, 3).Draw(t, "text"), "")}, nil)
	}), 1, 6).Draw(t, "turn")
}

func TestShortenCutsOnlyResultsAndFitsWheneverItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		turn := drawTurn(t)
		before := slices.Clone(turn)
		room := tokensOf(turn) * rapid.SampledFrom([]int{0, 20, 40, 60, 80, 99, 100}).Draw(t, "percent") / 100
		got := shorten(turn, room)

		if !reflect.DeepEqual(turn, before) || len(got) != len(turn) {
			t.Fatal("the turn was changed in place, or lost an entry")
		}
		if least := tokensOf(shorten(turn, 0)); tokensOf(got) > max(room, least) {
			t.Fatalf("%d tokens for a room of %d, though %d can be reached", tokensOf(got), room, least)
		}
		for i, e := range got {
			kept, _, cut := strings.Cut(e.Text, "\n[Cut to fit")
			switch {
			case !cut && e.Text != turn[i].Text, cut && (e.Role != llm.Tool || tokensOf(turn) <= room):
				t.Fatalf("entry %d, of the %s, was changed", i, e.Role)
			case !utf8.ValidString(kept) || !strings.HasPrefix(turn[i].Text, kept) || cut && utf8.RuneCountInString(kept) < stubLength:
				t.Fatalf("entry %d is left as %q", i, kept)
			case e.tokens != llm.EstimateTokens(e.Message):
				t.Fatalf("entry %d has a stale count", i)
			}
		}
	})
}

func TestShortenFitsAResultThatStartsDense(t *testing.T) {
	result := newEntry(llm.Message{Role: llm.Tool, Text: strings.Repeat("汉", 3000) + strings.Repeat("a", 9000)}, nil)
	if got := tokensOf(shorten([]entry{result}, 1500)); got > 1500 || got < 1000 {
		t.Errorf("%d tokens for a room of 1500", got)
	}
}

func TestFitDropsOnlyTheOldestTurnsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current := drawTurn(t)
		total := tokensOf(current)
		past := make([]pastTurn, rapid.IntRange(0, 8).Draw(t, "turns"))
		for i := range past {
			entries := drawTurn(t)
			past[i], total = pastTurn{position: 2 * (i + 1), entries: entries, tokens: tokensOf(entries)}, total+tokensOf(entries)
		}
		room := total * rapid.SampledFrom([]int{0, 25, 50, 75, 99, 100}).Draw(t, "percent") / 100
		p := fit(past, current, room)

		dropped, tokens := len(past)-len(p.past), tokensOf(p.current)
		for _, turn := range p.past {
			tokens += tokensOf(turn.entries)
		}
		switch {
		case !reflect.DeepEqual(p.past, past[dropped:]) || len(p.current) != len(current):
			t.Fatal("what is kept is not the latest turns, whole")
		case p.historyFrom != 2*dropped:
			t.Fatalf("the boundary is %d after dropping %d turns", p.historyFrom, dropped)
		case p.tokens != tokens || len(p.past) > 0 && tokens > room:
			t.Fatalf("%d tokens, counted as %d, for a room of %d", tokens, p.tokens, room)
		case dropped > 0 && total <= room:
			t.Fatal("turns were dropped that fitted")
		case fit(p.past, current, room).historyFrom != 0:
			t.Fatal("the boundary moves again though nothing was added")
		}
	})
}
