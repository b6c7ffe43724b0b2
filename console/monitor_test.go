package console_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

// withUsage seeds 40 days of calls to some models, and adds the last 30 up by agent, by person and under "". All are under "ever".
func withUsage(sums map[string]int, models ...string) func(*consoletest.Gateway) {
	return func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			c, err := seedChat(tx, "-100", false)
			random, today := rand.New(rand.NewPCG(1, 2)), time.Now()
			for i := 0; i < 40*16 && err == nil; i++ {
				ago, which := i/16, min(random.IntN(len(models)), random.IntN(len(models)))
				if ago%7 >= 5 && i%16 > 6 {
					continue
				}
				tx.Now = store.Instant(today.AddDate(0, 0, -ago).UnixMilli())
				call := store.Usage{Agent: []string{"main", "coder"}[i%2], Model: models[which], Purpose: "loop", Status: "ok", InputTokens: (70 - ago) * (100 + random.IntN(900)), OutputTokens: 500 + random.IntN(6000)}
				call.CachedTokens = call.InputTokens * 3 / 5
				task := &store.Task{ID: store.TaskID(1000 + i), Requester: store.PersonID(fmt.Sprint("telegram:", i%3))}
				for _, key := range []string{"", call.Agent, string(task.Requester)} {
					if ago < 30 {
						sums[key] += call.InputTokens + call.OutputTokens
					}
				}
				sums["ever"] += call.InputTokens + call.OutputTokens
				err = tx.AddUsage(store.Spender{Task: task, Chat: c.ChatID}, []store.Usage{call})
			}
			return err
		})
	}
}

func TestTheUsageChartInChromium(t *testing.T) {
	t.Parallel()
	sums := map[string]int{}
	g := consoletest.Start(t, withUsage(sums, "deepseek-chat", "qwen-plus", "gpt-5-mini", "llama-3.3-70b"))
	tab := g.Browser("/usage")
	tab.Wait(".stat >> " + humanize.Comma(int64(sums[""])))
	tab.Wait(".legend >> qwen-plus")
	tab.Shot("usage")
	// The drawn area of all bars, read against the axis, is the total.
	const drawn = `(() => { const chart = document.querySelector(".chart"), label = [...chart.querySelectorAll(".level")].at(-1).textContent;
		const top = parseFloat(label) * {k: 1e3, M: 1e6}[label.at(-1)]; let hits = 0;
		for (let x = .5; x < 30; x++) for (let y = .25; y < 100; y += .5) for (const path of chart.querySelectorAll("path")) hits += path.isPointInFill(new DOMPoint(x, y));
		return Math.abs(hits / 200 * top / %d - 1) < .01 && chart.querySelector("path").getBoundingClientRect().width > 600 })()`
	tab.Until(fmt.Sprintf(drawn, sums[""]))

	tab.Choose("[name=agent]", "coder")
	tab.Wait(".stat >> " + humanize.Comma(int64(sums["coder"])))
	tab.Until(fmt.Sprintf(drawn, sums["coder"]))
	tab.Reload()
	tab.Wait(".stat >> " + humanize.Comma(int64(sums["coder"])))
	tab.Click("summary >> as a table")
	tab.Wait("#days td >> " + string(store.Now().Day()))
	tab.Type("[name=chat]", "pigeon:1")
	tab.Press(kb.Enter)
	tab.Wait(".form-error >> no such chat")
	tab.Go("/usage?from=" + time.Now().AddDate(0, 0, -364).Format(time.DateOnly))
	tab.Wait(".chart >> per 7 days")
	tab.Shot("usage-year")
}

func TestUsageIsFilteredAndStaysCurrent(t *testing.T) {
	t.Parallel()
	sums := map[string]int{}
	g := consoletest.Start(t, withUsage(sums, markup, "b", "c", "d", "e", "f", "g", "h"))
	total := func(query string) string {
		return strings.Join(throughPages(g, "/usage?"+query, `(Total tokens<strong>.*</div>)`), "")
	}
	for query, key := range map[string]string{"": "", "agent=main": "main", "person=telegram:2": "telegram:2", "chat=telegram:-100": "", "chat=telegram:-100&agent=coder": "coder"} {
		if got, want := total(query), humanize.Comma(int64(sums[key])); !strings.Contains(got, ">"+want+"<") {
			t.Errorf("%q gives %s, want %s", query, got, want)
		}
	}
	wantWithout(t, g.Want(g.Get("/usage"), 200, escapedMarkup, "Other models"))
	for _, days := range []int{94, 98, 700} { // the bars of the first chart, which are of several days, hold every call
		path, tokens := "/usage?from="+time.Now().AddDate(0, 0, 1-days).Format(time.DateOnly), 0
		tips := throughPages(g, path, `<title>[-– \d]+: ([\d,]+)`)
		for _, tip := range tips[:len(tips)/4] {
			n, _ := strconv.Atoi(strings.ReplaceAll(tip, ",", ""))
			tokens += n
		}
		if tokens != sums["ever"] {
			t.Errorf("the bars of %d days hold %d tokens, want %d", days, tokens, sums["ever"])
		}
	}
	before := total("")
	seen(t, g, converse(g, "Hi"), "Hello.")
	eventually(t, "today's total to rise", func() bool { return total("") != before })

	for _, query := range []string{"person=telegram:9", "from=2001-01-01&to=2001-01-01", "from=9999-12-01&to=9999-12-31"} {
		g.Want(g.Get("/usage?"+query), 200, "No model calls")
	}
	for _, query := range []string{"from=yesterday", "from=2026-02-02&to=2026-02-01", "from=1990-01-01", "to=0000-01-01", "agent=nobody", "person=1", "chat=%ff%00"} {
		g.Want(g.Get("/usage?"+query), 422)
	}
}

func TestATraceInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	first := calling("list_dir", args{"path": "."})
	first.Reasoning = "The folder may hold last quarter's report already."
	plot(g, map[string][]model.Reply{
		"quarterly": {
			first, calling("read_file", args{"path": "missing.csv"}), calling("user_input", args{"question": "Which region?"}),
			calling("spawn", args{"task": "Add up the north", "label": "sums", "wait": true}), {Text: "Sales rose by **12%**. " + markup},
		},
		"Add up": {{Text: "They come to 4,200."}},
		"doomed": {{Status: http.StatusBadRequest, Error: "the request is malformed"}},
	})
	seat := g.Telegram.Direct(telegram.User{ID: 1, Name: "Owner"})
	seat.Say("Write the quarterly report")
	awaitInChat(t, g, seat, "Which region?")
	seat.Say("North")
	awaitInChat(t, g, seat, "Sales rose")
	converse(g, "A doomed request")
	awaitPage(t, g, "/traces?status=failed", "(HTTP 400: the request is malformed)")

	tab := g.Browser("/traces")
	tab.Wait("#traces >> A doomed request")
	tab.Shot("traces")
	tab.Type("[name=q]", "4,200")
	tab.Press(kb.Enter)
	tab.WaitGone("#traces >> A doomed request")
	tab.Click("#traces a >> quarterly")
	for kind, words := range map[string]string{
		"thinking": "last quarter", "call": "list_dir", "result": "list_dir", "error": "missing.csv", "question": "Which region?", "decision": "North", "child": "sums", "answer": "onerror",
	} {
		tab.Wait("[data-kind=" + kind + "] >> " + words)
	}
	tab.Shot("trace")
	tab.Click("td a >> 3 · loop")
	tab.Wait("#drawer .sent >> Which region?")
	tab.Click("#drawer summary >> missing.csv")
	tab.Shot("call")
	tab.Press(kb.Escape)
	if name, content := tab.Download("a >> JSON"); name != "trace-1.json" || !strings.Contains(string(content), `"request": [`) {
		t.Errorf("%s holds %.300s", name, content)
	}
	tab.Click("[data-kind=child] a")
	tab.Wait("[data-kind=answer] >> 4,200")
	tab.Wait("a >> Part of trace 1")
}

func TestATraceShowsApprovalsAndRetriesButNoSecret(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Model.Script(model.Replies(model.Reply{Status: http.StatusServiceUnavailable, Error: "busy"}, calling("read_file", args{"path": "/outside/notes.txt"})))
	const key = stage.APIKey
	converse(g, "Read my notes "+markup+" "+key)
	awaitPage(t, g, "/traces/1", `data-kind="approval"`)
	for _, path := range []string{"/traces", "/traces/1", "/traces/1/calls/1", "/traces/1/calls/2"} {
		wantWithout(t, g.Want(g.Get(path), 200, "Read my notes "+escapedMarkup), key)
	}
	g.Want(g.Get("/traces/1/calls/1"), 200, "Failed")
	for _, path := range []string{"9", "x", "1/calls/0", "1/calls/3", "9/json"} {
		g.Want(g.Get("/traces/"+path), 404)
	}
}

func TestASearchOfTracesMissesAndRepeatsNone(t *testing.T) {
	t.Parallel()
	const turns = 900
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	g := consoletest.Start(t, func(g *consoletest.Gateway) {
		g.Seed(func(tx *store.Tx) error {
			for _, address := range []string{"1", "2"} {
				if _, err := seedChat(tx, address, true); err != nil {
					return err
				}
			}
			for i := range turns {
				tx.Now = store.Instant(start.Add(time.Duration(i) * time.Hour).UnixMilli())
				task := &store.Task{
					ConversationID: store.ConversationID(1 + i%2), Requester: store.PersonID(fmt.Sprint("telegram:", i%100)), State: store.TaskCompleted,
					Input: store.Message{Text: fmt.Sprintf("Question %d.", i)}, Position: i + 1, EndedAt: tx.Now,
				}
				if err := tx.AddTask(task); err != nil {
					return err
				}
			}
			return nil
		})
	})
	for query, want := range map[string]int{
		"": turns, "chat=telegram:2": turns / 2, "person=telegram:0": 9, "q=QUESTION+0.": 1, "q=%25": 0, "status=failed": 0, "agent=coder": 0, "agent=main&person=telegram:7": 9,
		"from=2026-03-02&to=2026-03-03&zone=UTC": 48, "to=2026-03-01T08:00&zone=Asia/Shanghai": 1, "from=2030-01-01": 0, "to=2020-01-01": 0, "before=-5": 0,
	} {
		t.Run(query, func(t *testing.T) { wantEachOnce(t, throughPages(g, "/traces?"+query, `(Question \d+\.)`), want) })
	}
	for _, query := range []string{"status=odd", "from=soon", "from=2026-03-03&to=2026-03-02", "q=" + strings.Repeat("a", 201)} {
		g.Want(g.Get("/traces?"+query), 422)
	}
}

func TestFiltersTakeADeletedAgentAndAnIDHoweverItIsTyped(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Want(g.Post("/agents", "name", "guide", "description", "Shows the way"), 204)
	seen(t, g, converse(g, "Where is the station?", "agent", "guide"), "Hello.")
	g.Want(g.Post("/agents/guide/state", "action", "delete", "confirmed", "yes"), 204)
	for _, query := range []string{"agent=guide", "person=Console:admin", "person=console%EF%BC%9Aadmin", "chat=CONSOLE:+admin"} {
		g.Want(g.Get("/traces?"+query), 200, "Where is the station?")
		g.Want(g.Get("/usage?"+query), 200, "Top models")
	}
}
