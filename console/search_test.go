package console_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

func mentioning(g *consoletest.Gateway, words, others string) []string {
	return throughPages(g, "/chat/mentions?others="+others+"&q="+url.QueryEscape(words), `class="item mention" href="(.*?)"`)
}

func TestSearchFindsWhatWasSaidInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"prune": {{Text: "Cut the <b>Roses</b> back by 50% in 三月."}}})
	path := converse(g, "About the garden")
	seen(t, g, path, "Hello.")
	g.Want(g.Post(path, "text", "When do I prune?"), http.StatusNoContent)
	seen(t, g, path, "三月")
	bob := g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"})
	bob.Say("Shall I prune?")
	awaitInChat(t, g, bob, "三月")

	for words, want := range map[string]int{"PRUNE": 1, "三月": 1, "50%": 1, "e": 1, "5_%": 0, "workspaces": 0, "shall": 0, "(\xff": 0} {
		if found := mentioning(g, words, ""); len(found) != want || want == 1 && found[0] != path {
			t.Errorf("%q is found in %q", words, found)
		}
	}
	tab := g.Browser("/chat")
	tab.Type("#filter [name=q]", "roses")
	tab.Wait(".mention >> the <b>Roses</b> back")
	tab.Shot("chat-search")
	tab.Click("label >> Other channels")
	tab.Wait(".mention >> Bob · telegram")

	g.Want(g.Post(path+"/delete", "confirmed", "yes"), http.StatusNoContent)
	g.Want(g.Get("/chat/mentions?q=prune"), http.StatusOK, "No message matches")
}

func TestSearchOfALongHistoryMissesAndRepeatsNone(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Seed(seedTurns) })
	wantEachOnce(t, mentioning(g, "rare", "yes"), 5)
	wantEachOnce(t, mentioning(g, "Turn", "yes"), 100)
}

// seedTurns spreads 1,000 turns over 150 conversations. Those at the ends of the history and of a query's window have a rare word.
func seedTurns(tx *store.Tx) error {
	const conversations = 150
	for i := range conversations {
		if _, err := seedChat(tx, fmt.Sprint(100+i), true); err != nil {
			return err
		}
	}
	for i := 1; i <= 1000; i++ {
		task := &store.Task{ConversationID: store.ConversationID(1 + i%conversations), State: store.TaskCompleted, Position: i, EndedAt: tx.Now}
		said := "Turn"
		if slices.Contains([]int{1, 398, 599, 800, 1000}, i) {
			said = "A rare turn"
		}
		if err := errors.Join(tx.AddTask(task), tx.AddSteps(task.ID, 0, []store.Step{{Role: store.RoleAssistant, Text: said}})); err != nil {
			return err
		}
	}
	return nil
}
