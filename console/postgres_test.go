package console_test

import (
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

func TestRecordPagesOnPostgreSQL(t *testing.T) {
	t.Parallel()
	consoletest.AlsoOnPostgres(t, map[string]func(*testing.T){
		"memory":     TestMemoriesAreKeptVerbatimAndInTheirScope,
		"paging":     TestLongListsOfMemoriesAndScopesArePaged,
		"knowledge":  TestDocumentsAreUploadedSearchedAndRemoved,
		"experience": TestExperienceIsDecidedAndReviewed,
		"candidates": TestDecidingCandidatesHidesNoneOfTheNextPage,
		"jobs":       TestAJobIsCreatedPausedRunAndRemoved,
		"usage":      TestUsageIsFilteredAndStaysCurrent,
		"traces":     TestASearchOfTracesMissesAndRepeatsNone,
		"inbox":      TestAQuestionThatWasHeldIsNewsInTheInbox,
	})
}

func TestAnInstallationIsMovedWithItsOpenWorkAndNeverLeftBehind(t *testing.T) {
	t.Parallel()
	url := postgres.Database(t)
	g, moved := consoletest.Start(t), atomic.Bool{}
	g.Model.Script(func(r model.Request) model.Reply {
		switch last := r.Last().Text; {
		case strings.Contains(last, "Ask me"):
			return calling("user_input", args{"question": "Which colour?"})
		case strings.Contains(last, "Think") && !moved.Load():
			return model.Reply{Status: http.StatusServiceUnavailable, Error: "busy"}
		}
		return model.Reply{Text: "Done."}
	})
	asked, thinking := g.Telegram.Direct(telegram.User{ID: 7, Name: "Mia"}), g.Telegram.Direct(telegram.User{ID: 8, Name: "Max"})
	asked.Say("Ask me")
	awaitInChat(t, g, asked, "Which colour?")
	thinking.Say("Think")
	eventually(t, "a turn at work", func() bool { return strings.Contains(g.Log(), "tried again") })
	g.Want(g.Post("/memory/save", "content", "The boiler is descaled monthly"), 204)
	g.Want(schedule(g, "name", "The news"), 204)
	g.Stop()

	g.Config.Database.URL = url
	if err := config.Write(g.Dir, g.Config); err != nil {
		t.Fatal(err)
	}
	if _, err := gateway.Open(t.Context(), g.Dir, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "clawgate db move") {
		t.Fatalf("before the move: %v", err)
	}
	if err := store.Move(t.Context(), g.Dir, url, func(string, int64) {}); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Shelve(g.Dir); err != nil {
		t.Fatal(err)
	}
	moved.Store(true)
	g.Run()
	asked.Say("Blue")
	awaitInChat(t, g, asked, "Done.")
	awaitInChat(t, g, thinking, "Done.")
	g.Want(g.Get("/memory?q=boiler"), 200, "descaled")
	g.Want(g.Get("/jobs"), 200, "The news")
	g.Want(g.Get("/traces?q=colour"), 200, "Ask me")
}
