package main

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"image"
	"image/png"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// A feature is something that people do, at some size n. The console uses page and the CLI command,
// where there is one. Every other interface that offers it uses chat.
type feature struct {
	name  string
	usual int
	// lacking names the interfaces that do not offer it. Cameras, which send events and are answered, offer few.
	lacking   string
	onCameras bool
	// given is not timed.
	given               func(*visit, int)
	chat, page, command func(*visit, int)
}

var features = []feature{
	{name: "message of n bytes", usual: 400, chat: func(v *visit, n int) { v.turn(prose(n), nil, prose(n)) }},
	{name: "pasted text of n KB", usual: 20, lacking: "telegram feishu discord xiaoyi", chat: func(v *visit, n int) { v.turn(prose(n*1000), nil, " w1 ") }},
	{name: "Markdown answer of n KB", usual: 2, onCameras: true, chat: func(v *visit, n int) {
		const part = "## Part\n\nSome **bold** words, `code` and a [link](https://example.com).\n\n- 一二三\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```go\nx := 1\n```\n\n"
		v.script("", model.Reply{Text: strings.Repeat(part+prose(500-len(part))+"\n\n", 2*n) + finished})
		v.say(1, "go", nil, finished)
	}},
	{name: "attachment of n MB", usual: 1, lacking: "cli", chat: func(v *visit, n int) { v.turn("", &upload{"data.bin", noise(n * 900_000)}, "data.bin") }},
	// Xiaoyi's emulator gives no file a type.
	{name: "image of n×100 KB", usual: 5, lacking: "cli xiaoyi", chat: func(v *visit, n int) { v.turn("", &upload{"photo.png", picture(n * 100_000)}, "images: 1") }},
	{name: "file out of n MB", usual: 1, lacking: "xiaoyi", given: withFile("data.bin", func(n int) []byte { return noise(n * 900_000) }),
		chat: func(v *visit, _ int) {
			v.download(v.turn("go", nil, "data.bin", toolCall("send_file", object{"path": "data.bin"})))
		}},
	{name: "question of n bytes", usual: 150, chat: func(v *visit, n int) {
		v.script("left", toolCall("user_input", object{"question": prose(n) + " Which way?", "options": []string{"left", "right"}}))
		v.say(1, "go", nil, "Which way?")
		v.say(1, "left", nil, finished)
	}},
	{name: "approval of n KB", usual: 1, chat: func(v *visit, n int) {
		v.script("", toolCall("write_file", object{"path": "../../outside.txt", "content": prose(n * 1000)}))
		// Without a terminal the CLI rejects it at once.
		if shown := v.say(1, "go", nil, "pprove"); !strings.Contains(shown, finished) {
			v.say(1, "/approve "+regexp.MustCompile(`(?:/approve |/inbox/)(\w+)`).FindStringSubmatch(shown)[1], nil, finished)
		}
	}},
	{name: "n tool calls", usual: 20, given: withFile("a.txt", func(int) []byte { return []byte(prose(10_000)) }), chat: func(v *visit, n int) {
		replies := make([]model.Reply, n/10)
		for i := range n {
			replies[i/10].Calls = append(replies[i/10].Calls, model.Tool("grep", object{"pattern": fmt.Sprintf("^.{0,%d}w", i+1), "path": "a.txt"}))
		}
		v.turn("go", nil, "a.txt", replies...)
	}},
	{name: "history of n turns", usual: 500, onCameras: true, given: withLongHistory, chat: func(v *visit, _ int) { v.turn("go", nil, "go") }},
	{name: "remember among n", usual: 500, given: withMemories,
		chat: calls("memory", object{"action": "remember", "content": "Fact: w1 likes w2"}, "#"),
		page: func(v *visit, _ int) { v.submit("/memory/save", nil, "type", "fact", "content", "Fact: w1 likes w2") }},
	{name: "search n memories", usual: 500, given: withMemories,
		chat: calls("memory", object{"action": "search", "query": "w1 w20 w300"}, "Fact"), page: gets("/memory?q=w1+w20+w300", "Fact")},
	{name: "list n memories", usual: 500, given: withMemories, chat: says("/memory", "Fact"), page: gets("/memory", "Fact")},
	{name: "add knowledge of n KB", usual: 90, given: withFile("book.txt", func(n int) []byte { return []byte(prose(n * 1000)) }),
		chat: calls("knowledge", object{"action": "add", "path": "book.txt"}, "Passages"),
		page: func(v *visit, n int) { v.submit("/knowledge/upload", &upload{"book.txt", []byte(prose(n * 1000))}) }},
	{name: "search n documents", usual: 30, given: withDocuments,
		chat: calls("knowledge", object{"action": "search", "query": "w1 w20 w300"}, "book"), page: gets("/knowledge?q=w1+w20+w300", "book")},
	{name: "list n documents", usual: 30, given: withDocuments, chat: calls("knowledge", object{"action": "list"}, "book"), page: gets("/knowledge", "book")},
	{name: "invoke one of n skills", usual: 20, given: withSkills, chat: calls("skills", object{"action": "invoke", "name": "skill11"}, "Step one")},
	{name: "list n skills", usual: 20, given: withSkills,
		chat: says("/skills", "skill11"), page: gets("/skills", "skill11"), command: runs("skill11", "skills", "list")},
	{name: "add a job to n", usual: 90, given: withJobs, chat: calls("cron", object{"action": "add", "message": "Stretch", "every_seconds": 3600}, "Stretch")},
	{name: "list n jobs", usual: 90, given: withJobs, chat: says("/jobs", "Water"), page: gets("/jobs", "Water")},
	{name: "batch of n items", usual: 20, given: func(v *visit, _ int) { v.putCountingSkill(4) }, chat: func(v *visit, n int) {
		v.turn("go", nil, "sum.txt", countingCalls(n)...)
	}},
	{name: "list n people", usual: 200, given: withPeople, page: gets("/people", "Person"), command: runs("Person", "people", "list")},
	{name: "usage of n turns", usual: 500, given: withTurns,
		chat: says("/usage total", "model1"), page: gets("/usage", "model1"), command: runs("model1", "usage", "--by", "model")},
	{name: "search n traces", usual: 500, given: withTurns, page: func(v *visit, _ int) { v.followPages("/traces?q=hello", `href="/traces/1"`) },
		command: runs("hello", "trace", "list", "--keyword", "hello")},
	{name: "export n turns", usual: 500, lacking: "xiaoyi", given: withTurns, chat: func(v *visit, _ int) { v.download(v.say(1, "/export", nil, "your-data-1")) }},
	{name: "back up n turns and files", usual: 500, given: withTurnsAndFiles, command: func(v *visit, _ int) { v.run("", "Wrote", "backup", v.t.TempDir()) }},
	{name: "restore n turns and files", usual: 500, given: func(v *visit, n int) {
		withTurnsAndFiles(v, n)
		v.cli("backup", v.Dir+".zip")
	}, command: func(v *visit, _ int) {
		v.Env = []string{"CLAWGATE_DATA_DIR=" + v.t.TempDir()}
		v.run("", "Restored", "restore", v.Dir+".zip")
	}},
}

// BenchmarkFeatures takes each feature through each interface, at its usual size and at ten times that, on a
// gateway that has just started and answered one message. Time includes the emulators' and the waits that rate limits
// ask for. CPU and peak memory are the gateway's and the CLI's, without workers. Work in step with n grows at most tenfold.
func BenchmarkFeatures(b *testing.B) {
	for _, f := range features {
		for _, through := range interfaces() {
			do := f.chat
			if own := (map[string]func(*visit, int){"console": f.page, "cli": f.command})[through]; own != nil {
				do = own
			}
			if do == nil || strings.Contains(f.lacking, strings.TrimSuffix(through, "-webhook")) || through == config.Cameras && !f.onCameras {
				continue
			}
			b.Run(fmt.Sprintf("%s, n=%d/%s", f.name, f.usual, through), func(b *testing.B) {
				var usual, large cost
				for b.Loop() {
					usual, large = f.measure(b, through, do, f.usual), f.measure(b, through, do, 10*f.usual)
				}
				for unit, value := range map[string]float64{
					"ns/op": 0, "1x-ms": usual.time, "1x-cpu": usual.cpu, "1x-MiB": usual.peak,
					"x10-ms": large.time, "x10-cpu": large.cpu, "x10-MiB": large.peak, "×cpu": large.cpu / usual.cpu,
				} {
					b.ReportMetric(value, unit)
				}
			})
		}
	}
}

func (f feature) measure(b *testing.B, through string, do func(*visit, int), n int) cost {
	v, restart := newVisit(b, through)
	defer v.Kill()
	restart(func() {
		if f.given != nil {
			f.given(v, n)
		}
	})
	v.greet(2)
	v.commands = cost{}
	began, before := time.Now(), processorTime(v.PID())
	do(v, n)
	took := time.Since(began)
	v.rest()
	return cost{took.Seconds() * 1000, (processorTime(v.PID())-before).Seconds()*1000 + v.commands.cpu, max(memoryOf(v.PID(), "VmHWM"), v.commands.peak)}
}

const finished = "Finished."

// script has the model give some replies, and then end the turn, whose last message must by then hold some text.
func (v *visit) script(want string, replies ...model.Reply) {
	v.Model.Script(func(r model.Request) model.Reply {
		v.Model.Forget()
		if r.Tools == nil || itemAsked(r) != "" { // work in the background, or a batch's item
			return model.Reply{Text: `{"party": "Firm 1"}`}
		}
		if len(replies) == 0 {
			if !strings.Contains(fmt.Sprint(r.Last().Text, " images: ", r.Last().Images), want) {
				v.t.Errorf("the model wants %q in %.500s", want, r.Last().Text)
			}
			return model.Reply{Text: finished}
		}
		next := replies[0]
		replies = replies[1:]
		return next
	})
}

func (v *visit) turn(text string, file *upload, want string, replies ...model.Reply) string {
	v.script(want, replies...)
	return v.say(1, text, file, finished)
}

// followPages goes on with a search until it shows some text.
func (v *visit) followPages(path, want string) {
	for page := v.get(path, ""); !strings.Contains(page, want); {
		further := regexp.MustCompile(`href="([^"]*)" data-more`).FindStringSubmatch(v.holds(page, "data-more"))
		page = v.get(html.UnescapeString(further[1]), "")
	}
}

func calls(tool string, with object, want string) func(*visit, int) {
	return func(v *visit, _ int) { v.turn("go", nil, want, toolCall(tool, with)) }
}

func says(text, want string) func(*visit, int) {
	return func(v *visit, _ int) { v.say(1, text, nil, want) }
}

func gets(path, want string) func(*visit, int) { return func(v *visit, _ int) { v.get(path, want) } }

func runs(want string, args ...string) func(*visit, int) {
	return func(v *visit, _ int) { v.run("", want, args...) }
}

// prose returns lines of about so many bytes, whose words have natural frequencies. Texts of one length are the same.
func prose(size int) string {
	var text strings.Builder
	words := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(size))), 1.1, 2, 50_000)
	for i := 1; text.Len() < size-7; i++ {
		fmt.Fprintf(&text, "w%d%s", words.Uint64(), []string{".\n", " "}[min(i%15, 1)])
	}
	return strings.TrimSpace(text.String())
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	return content
}

func picture(size int) []byte {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, &image.Gray{Pix: noise(size), Stride: 1000, Rect: image.Rect(0, 0, 1000, size/1000)}) // in memory
	return file.Bytes()
}

// times stores n of something.
func times(add func(tx *store.Tx, first store.Task, c *store.Conversation, i int) error) func(*visit, int) {
	return func(v *visit, n int) {
		v.seed(func(tx *store.Tx, first store.Task, c *store.Conversation) (err error) {
			for i := 0; i < n && err == nil; i++ {
				err = add(tx, first, c, i)
			}
			return err
		})
	}
}

var (
	// All but the last 50 turns are in a recap, as compression leaves them.
	withLongHistory = func(v *visit, n int) {
		withTurns(v, n)
		v.seed(func(tx *store.Tx, _ store.Task, c *store.Conversation) error {
			c.HistoryFrom = c.Turns - 50
			return errors.Join(tx.SaveConversation(c), tx.AddRecap(store.Recap{ConversationID: c.ID, UpTo: c.HistoryFrom, Text: prose(2000)}))
		})
	}
	withTurns = times(func(tx *store.Tx, turn store.Task, c *store.Conversation, i int) error {
		turn.ID, turn.Position, turn.Input.Text = 0, 2+i, prose(100+i%50)
		answer := "Answer " + prose(400+i%500)
		return errors.Join(tx.AddTask(&turn),
			tx.AddSteps(turn.ID, 0, []store.Step{{Role: store.RoleUser, Text: turn.Input.Text}, {Role: store.RoleAssistant, Text: answer}}),
			tx.AddUsage(store.Spender{Task: &turn, Conversation: c.ID, Chat: c.ChatID}, []store.Usage{{Agent: store.DefaultAgent, Model: fmt.Sprint("model", i%3), InputTokens: 900}}))
	})
	withMemories = times(func(tx *store.Tx, first store.Task, _ *store.Conversation, i int) error {
		return tx.AddEntry(store.ConsoleScope(store.DefaultAgent, store.AgentHolder, first.Requester), &store.Entry{Type: store.Fact, Content: fmt.Sprint("Fact ", i, " ", prose(50+i%100))})
	})
	withDocuments = times(func(tx *store.Tx, first store.Task, _ *store.Conversation, i int) error {
		passages := slices.Repeat([]store.Passage{{Body: prose(600 + i)}}, 10)
		_, _, err := tx.AddDocument(store.ConsoleScope(store.DefaultAgent, store.AgentHolder, first.Requester), fmt.Sprint("book-", i), passages)
		return err
	})
	withJobs = times(func(tx *store.Tx, first store.Task, c *store.Conversation, _ int) error {
		return tx.AddJob(&store.Job{Chat: c.Chat, Thread: c.Thread, Creator: first.Requester, Name: "Water", Message: prose(200), Cron: "0 9 * * *", State: store.JobActive, NextAt: tx.Now.Add(time.Hour)})
	})
	withPeople = times(func(tx *store.Tx, _ store.Task, _ *store.Conversation, i int) error {
		return tx.SavePerson(store.Person{ID: store.PersonID(fmt.Sprint("telegram:", i)), Name: fmt.Sprint("Person ", i), Role: store.Member, ChangedAt: tx.Now})
	})
)

func withFile(name string, content func(n int) []byte) func(*visit, int) {
	return func(v *visit, n int) {
		v.seed(func(_ *store.Tx, _ store.Task, c *store.Conversation) error {
			v.putFile(filepath.Join(gateway.Workspaces(v.Dir), c.Chat.Folder, name), content(n))
			return nil
		})
	}
}

func withSkills(v *visit, n int) {
	for i := range n {
		v.putFile(filepath.Join(v.Dir, "skills", fmt.Sprint("skill", i), "SKILL.md"), fmt.Appendf(nil, "---\ndescription: %s\n---\nStep one. %s", prose(60), prose(4000)))
	}
}

func withTurnsAndFiles(v *visit, n int) {
	withTurns(v, n)
	for i := range n {
		v.putFile(filepath.Join(gateway.Workspaces(v.Dir), fmt.Sprint("telegram-", i%50), fmt.Sprint(i, ".txt")), []byte(prose(5000+i)))
	}
}
