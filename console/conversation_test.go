package console_test

import (
	"bufio"
	"errors"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// openStream follows a conversation from where its page stands now.
func openStream(t testing.TB, g *consoletest.Gateway, path string) io.ReadCloser {
	t.Helper()
	address := matches(g.Want(g.Get(path), http.StatusOK).Body, `data-stream="(.*?)"`)[0]
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+address, nil)
	response, err := g.Client.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatal(response, err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

// awaitEvent reads a stream until it has said some words.
func awaitEvent(t testing.TB, events *bufio.Reader, words string) {
	t.Helper()
	for {
		line, err := events.ReadString('\n')
		if err != nil {
			t.Fatalf("the stream ended before %q: %v", words, err)
		}
		if strings.Contains(line, words) {
			return
		}
	}
}

// matches returns the first group of each match in a page.
func matches(page, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// throughPages follows a list's link to more, and returns the matches of all its pages.
func throughPages(g *consoletest.Gateway, path, pattern string) (found []string) {
	for page := g.Want(g.Get(path), http.StatusOK).Body; ; {
		found = append(found, matches(page, pattern)...)
		more := matches(page, `href="([^"]*)" data-more`)
		if len(more) == 0 {
			return found
		}
		page = g.Want(g.Get(more[len(more)-1], "X-Console", "1"), http.StatusOK).Body
	}
}

func wantEachOnce(t *testing.T, found []string, count int) {
	t.Helper()
	if distinct := slices.Compact(slices.Sorted(slices.Values(found))); len(found) != count || len(distinct) != count {
		t.Errorf("want %d, each once, and got %q", count, found)
	}
}

func TestEarlierPagesHoldEachTurnAndNoticeOnce(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	path := converse(g, "/whoami")
	for i := range 20 {
		g.Want(g.Post(path, "text", fmt.Sprint("Turn ", i)), http.StatusNoContent)
		seen(t, g, path, fmt.Sprint(2*i+2, " messages"))
		for range i % 3 {
			g.Post(path, "text", "/whoami")
		}
	}
	wantEachOnce(t, throughPages(g, path, `<article id="(.*?)"`), 20+20+20)
	g.Want(g.Get(path), http.StatusOK, "<code>console:admin</code>, an admin")
}

func TestMessageThatIsSentAgainCountsOnce(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, nil) // whose titles fail
	const words = "A first message that runs on for well over fifty characters in all"
	path := converse(g, words, "key", "one", "agent", "coder")
	if again := converse(g, words, "key", "one", "agent", "coder"); again != path {
		t.Errorf("it went to %s, and then to %s", path, again)
	}
	g.Want(g.Post("/chat", "text", "Hi", "agent", "nobody"), http.StatusUnprocessableEntity)
	page := seen(t, g, path, "2 messages")
	if title := matches(page, `<h1 id="title"[^>]*>(.*?)<`)[0]; title != words[:50]+"…" || !strings.Contains(page, "· coder") {
		t.Errorf("the title is %q, or the agent is not the chosen one", title)
	}
}

func TestModelsTitleNeverReplacesAPersons(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	hold := make(chan struct{})
	plot(g, map[string][]model.Reply{"title roses": {{Text: "The model's", Hold: hold}}})
	path := converse(g, "About roses")
	eventually(t, "the request for a title", func() bool { return len(g.Model.Requests()) == 2 })
	g.Want(g.Post(path, "text", "And tulips?"), http.StatusNoContent)
	seen(t, g, path, "4 messages") // the title holds up no turn
	g.Want(g.Post(path+"/edit", "title", "My own"), http.StatusNoContent)
	close(hold)
	eventually(t, "the title's task to end", func() (ended bool) {
		_ = store.View(g.Dir, func(r store.Reader) error {
			state, err := r.TaskState(2)
			ended = state == store.TaskCompleted
			return err
		})
		return ended
	})
	g.Want(g.Get(path), http.StatusOK, "<title>My own")
}

func TestProjectsBelongToOneAgent(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(g.Post("/projects/new", "name", "Site", "agent", "coder"), http.StatusNoContent)
	g.Want(g.Post("/projects/new", "name", " SITE", "agent", "coder"), http.StatusUnprocessableEntity, "already has")
	g.Want(g.Post("/projects/new", "name", "Site", "agent", "main"), http.StatusNoContent)
	g.Want(g.Post(converse(g, "With main")+"/edit", "title", "With main", "project", "1"), http.StatusUnprocessableEntity, "another agent")
	g.Want(g.Get(converse(g, "In the project", "project", "1", "agent", "main")), http.StatusOK, "· coder")
}

func TestDeletingAConversationStopsItAndLeavesNoWords(t *testing.T) {
	t.Parallel()
	const marker = "zqmarkerqz"
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{
		"First": {
			calling("write_file", args{"path": "a.txt", "content": marker}), calling("send_file", args{"path": "a.txt"}),
			calling("spawn", args{"task": "Look at " + marker, "label": marker, "wait": true}), {Text: "Saved " + marker},
		},
		"title First": {{Text: marker}},
		"Second":      {calling("cron", args{"action": "add", "message": marker, "every_seconds": 3600}), calling("user_input", args{"question": marker + "?"})},
	})
	other, path := converse(g, "Stays"), converse(g, "First "+marker)
	file := matches(seen(t, g, path, "Saved "+marker), `href="(/sent/\d+)"`)[0]
	seen(t, g, path, "<title>"+marker)
	cleared := g.Want(g.Post(path+"/clear", "confirmed", "yes"), http.StatusNoContent).Header.Get("X-Redirect")
	g.Want(g.Get(file), http.StatusOK, marker)
	g.Want(g.Post(cleared, "text", "Second "+marker), http.StatusNoContent)
	seen(t, g, "/inbox", marker)
	events := bufio.NewReader(openStream(t, g, cleared))

	g.Want(g.Post(cleared+"/delete"), http.StatusConflict, "removed with it: 1")
	g.Want(g.Post(cleared+"/delete", "confirmed", "yes"), http.StatusNoContent)
	awaitEvent(t, events, `data: "/chat"`)
	for _, gone := range []string{path, cleared, file} {
		g.Want(g.Get(gone), http.StatusNotFound)
	}
	g.Want(g.Get("/inbox"), http.StatusOK, "Nothing is waiting")
	g.Want(g.Post(other, "text", "Still here?"), http.StatusNoContent)
	seen(t, g, other, "4 messages")
	g.Stop()
	if spooled, _ := os.ReadDir(filepath.Join(g.Dir, "spool")); len(spooled) > 0 {
		t.Errorf("the spool holds %v", spooled)
	}
	wantNowhere(t, g, marker)
}

func wantNowhere(t *testing.T, g *consoletest.Gateway, words string) {
	t.Helper()
	content := stored(t, g)
	if at := strings.Index(content, words); at >= 0 {
		t.Errorf("the database holds %q", content[at-100:at+100])
	}
}

func TestSentFilesAndNoticesOutlastTheSweeps(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"file": {calling("write_file", args{"path": "a.txt", "content": "kept"}), calling("send_file", args{"path": "a.txt"}), {Text: "Sent."}}})
	path := converse(g, "Send a file")
	file := matches(seen(t, g, path, "Sent."), `href="(/sent/\d+)"`)[0]
	g.Stop()
	g.Seed(func(tx *store.Tx) error {
		c, err := tx.Conversation(1)
		tx.Now = tx.Now.Add(-40 * 24 * time.Hour)
		for i := 0; i < 2 && err == nil; i++ { // the newest is never swept
			err = tx.AddOutbound(&bus.Outbound{Chat: c.Chat, Thread: c.Thread, TaskID: 1, ReplyTo: "1", Kind: store.OutboundNotice, Text: fmt.Sprint("Old notice ", i)})
		}
		return err
	})
	s, err := store.Open(g.Dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	needed, err := s.UnsentFiles() // which the spool's sweep spares
	if err = errors.Join(err, s.Sweep(t.Context()), s.Close()); err != nil || len(needed) != 1 {
		t.Fatalf("%d files are spared: %v", len(needed), err)
	}
	g.Run()
	g.Want(g.Get(file), http.StatusOK, "kept")
	g.Want(g.Get(path), http.StatusOK, "Old notice 0")
}

func TestErasureInTheConsoleTakesItsListToo(t *testing.T) {
	t.Parallel()
	const marker = "zqmarkerqz"
	g := consoletest.Start(t)
	g.Post("/projects/new", "name", marker, "agent", "main")
	plot(g, nil)
	seen(t, g, converse(g, "One "+marker, "project", "1"), "2 messages")
	path := converse(g, "Two "+marker)
	seen(t, g, path, "2 messages")
	g.Post(path, "text", "/erase")
	g.Post(path, "text", matches(seen(t, g, path, "/erase "), `(/erase \w+)`)[0])
	current := matches(g.Get("/chat").Body, `class="item thread" href="(.*?)"`)
	seen(t, g, current[0], "Your data is erased")
	g.Stop()
	wantNowhere(t, g, marker)
}

func TestClientThatStopsReadingBlocksNothing(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	// Each of these is megabytes as an event, which fills the buffers of a connection that nobody reads.
	plot(g, map[string][]model.Reply{"long": {{Text: strings.Repeat(`<"&> `, 40_000) + "The end.", ChunkSize: 50_000}}})
	path := converse(g, "/whoami")
	openStream(t, g, path)
	reader := bufio.NewReader(openStream(t, g, path))
	for i := range 4 {
		g.Want(g.Post(path, "text", "A long one"), http.StatusNoContent)
		awaitEvent(t, reader, fmt.Sprint(2*i+2, " messages"))
	}
	g.Stop()
}

func TestInboxIsPagedAndTheFirstDecisionWins(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"Ask": {calling("user_input", args{"question": "Which?"}), {Text: "Thanks."}}})
	const open = 28
	seats := make([]telegram.Seat, open)
	for i := range seats {
		seats[i] = g.Telegram.Direct(telegram.User{ID: int64(10 + i), Name: "Member"})
		seats[i].Say("Ask me")
	}
	seen(t, g, "/inbox", fmt.Sprintf(`class="counter">%d<`, open))
	codes := throughPages(g, "/inbox", `id="response-(.*?)"`)
	wantEachOnce(t, codes, open)
	g.Want(g.Post("/inbox/"+codes[0]), http.StatusUnprocessableEntity)
	g.Want(g.Post("/inbox/"+codes[0], "answer", "The first"), http.StatusOK, "The first")
	if late := g.Want(g.Post("/inbox/"+codes[0], "answer", "The second"), http.StatusOK, "The first"); !strings.Contains(late.Header.Get("X-Notice"), "already") {
		t.Errorf("a late answer was told %q", late.Header.Get("X-Notice"))
	}
}

func TestFailedAndParkedDeliveriesAreRetriedInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			chat, err := tx.EnsureChat("discord", "77", true) // a channel that is off
			tx.Now = tx.Now.Add(-time.Hour)
			for i := 0; i < 33 && err == nil; i++ {
				err = tx.AddOutbound(&bus.Outbound{Chat: *chat, Kind: store.OutboundReply, Text: fmt.Sprint("Held up, number ", i)})
			}
			return err
		})
	})
	wantEachOnce(t, throughPages(g, "/deliveries", `Held up, number (\d+)`), 33)
	plot(g, map[string][]model.Reply{"file": {calling("write_file", args{"path": "a.txt", "content": "x"}), calling("send_file", args{"path": "a.txt"}), {Text: "Sent."}}})
	bob, cyd := g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"}), g.Telegram.Direct(telegram.User{ID: 3, Name: "Cyd"})
	g.Telegram.Inject(telegram.On{Method: "sendDocument", Times: 1}, telegram.Fail(http.StatusBadRequest, "Bad Request: not enough rights to send documents"))
	g.Telegram.Inject(telegram.On{Method: "sendMessage", Chat: 3, Times: 1}, telegram.Fail(http.StatusForbidden, "Forbidden: bot was blocked by the user"))
	bob.Say("Send a file")
	cyd.Say("Hi")
	seen(t, g, "/deliveries?state=failed", "a.txt")
	seen(t, g, "/deliveries?state=parked", "blocked by the user")

	tab := g.Browser("/deliveries")
	tab.Wait(".list >> not enough rights")
	tab.Shot("deliveries")
	tab.Click("button >> Retry")
	tab.Wait(".list >> Queued")
	tab.Click(".tabs a >> Parked")
	tab.Click(".list:has(code) > div:not(:has(bdi)) button")
	eventually(t, "both deliveries", func() bool { return len(g.Telegram.Calls("sendDocument")) == 2 && len(cyd.Messages()) == 1 })
	seen(t, g, "/deliveries?state=failed", "There are none")
	seen(t, g, "/deliveries?state=parked", "There are none")
	tab.Click(".tabs a >> Stuck")
	tab.Wait(".list >> Held up")
	tab.Shot("deliveries-stuck")
}

// TestChatInboxAndDeliveriesOnPostgreSQL reaches each of their queries once.
func TestChatInboxAndDeliveriesOnPostgreSQL(t *testing.T) {
	t.Parallel()
	url := postgres.Database(t)
	g := consoletest.Start(t, func(g *consoletest.Gateway) { g.Config.Database.URL = url })
	plot(g, map[string][]model.Reply{
		"Roses": {
			calling("write_file", args{"path": "a.txt", "content": "x"}), calling("send_file", args{"path": "a.txt"}),
			calling("spawn", args{"task": "Look", "label": "Helper", "wait": true}), calling("user_input", args{"question": "Which?"}), {Text: "Planted."},
		},
		"title Roses": {{Text: "The garden"}},
	})
	g.Telegram.Inject(telegram.On{Method: "sendMessage", Times: 1}, telegram.Fail(http.StatusForbidden, "Forbidden: bot was blocked by the user"))
	bob := g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"})
	bob.Say("Hi")
	g.Want(g.Post(matches(seen(t, g, "/deliveries", "blocked by"), `action="(.*?/retry)"`)[0]), http.StatusOK)
	eventually(t, "the delivery", func() bool { return len(bob.Messages()) == 1 })

	g.Want(g.Post("/projects/new", "name", "Garden", "agent", "main"), http.StatusNoContent)
	path := converse(g, "Roses, 100%", "project", "1")
	code := matches(seen(t, g, "/inbox", "Which?"), `id="response-(.*?)"`)[0]
	g.Want(g.Get("/inbox/news?since=0"), http.StatusOK, "Show new")
	g.Want(g.Get(path), http.StatusOK, "Which?")
	g.Want(g.Post("/inbox/"+code, "answer", "Red"), http.StatusOK, "Answered")
	page := seen(t, g, path, "<title>The garden")
	for _, link := range matches(page, `"(/(?:turns|sent)/[^"]*)"`) {
		g.Want(g.Get(link), http.StatusOK)
	}
	g.Want(g.Post(path+"/pin", "pinned", "yes"), http.StatusNoContent)
	g.Want(g.Post(path+"/edit", "title", "Flowers", "project", "1"), http.StatusNoContent)
	g.Want(g.Post(path, "text", "/whoami"), http.StatusNoContent)
	g.Want(g.Get(path), http.StatusOK, "Planted.", "an admin", "group-pinned")
	g.Want(g.Get("/chat/list?q=FLOW"), http.StatusOK, "Flowers")
	g.Want(g.Get("/chat/mentions?q=ROSES,+100%25"), http.StatusOK, "Flowers", "<mark>Roses, 100%</mark>")
	g.Want(g.Get(fmt.Sprint("/chat/threads?key=pinned&at=", store.Now()+1)), http.StatusOK, "Flowers")
	g.Want(g.Get("/chat/list?others=yes"), http.StatusOK, "Bob")
	g.Want(g.Get("/chat/others?q=telegram:2"), http.StatusOK, "Bob")
	g.Want(g.Get(g.Post(path+"/clear", "confirmed", "yes").Header.Get("X-Redirect")), http.StatusOK, "came before")
	g.Want(g.Post("/projects/1/delete", "confirmed", "yes"), http.StatusNoContent)
	g.Want(g.Get(path), http.StatusNotFound)
}

func TestAQuestionThatWasHeldIsNewsInTheInbox(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	child := func(task string) model.Call { return model.Tool("spawn", args{"task": task}) }
	plot(g, map[string][]model.Reply{
		"Plan":         {{Calls: []model.Call{child("Find a hotel"), child("Find a train")}}, {Text: "Wait."}},
		"Find a hotel": {calling("user_input", args{"question": "How many nights?"})},
		"Find a train": {calling("user_input", args{"question": "Which class?"})},
	})
	converse(g, "Plan my trip")
	eventually(t, "both questions", func() (both bool) {
		_ = gateway.View(g.Dir, func(r store.Reader) error {
			second, err := r.Pause(2)
			both = second != nil
			return err
		})
		return both
	})
	inbox := g.Get("/inbox").Body
	news, shown := matches(inbox, `data-load="(/inbox/news[^"]*)"`)[0], matches(inbox, `id="response-(.*?)"`)
	wantEachOnce(t, shown, 1)
	wantWithout(t, g.Get(news), "Show new requests")
	g.Want(g.Post("/inbox/"+shown[0], "answer", "Two"), http.StatusOK)
	seen(t, g, news, "Show new requests")
}
