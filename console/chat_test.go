package console_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/browser"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

type args = map[string]any

func calling(name string, with args) model.Reply {
	return model.Reply{Calls: []model.Call{model.Tool(name, with)}}
}

// plot gives each turn the replies under the words that its message holds, one for each of its steps. A title is under "title".
func plot(g *consoletest.Gateway, turns map[string][]model.Reply) {
	g.Model.Script(func(r model.Request) model.Reply {
		if strings.HasPrefix(r.Messages[0].Text, "Write a title") {
			for words, replies := range turns {
				if about, ok := strings.CutPrefix(words, "title "); ok && strings.Contains(r.Last().Text, about) {
					return replies[0]
				}
			}
			return model.Reply{Status: http.StatusBadRequest, Error: "no title"}
		}
		for i, step := len(r.Messages)-1, 0; i > 0; i-- {
			if r.Messages[i].Role == "assistant" {
				step++
			}
			for words, replies := range turns {
				if r.Messages[i].Role == "user" && strings.Contains(r.Messages[i].Text, words) && step < len(replies) {
					return replies[step]
				}
			}
		}
		return model.Reply{Text: "Hello."}
	})
}

func say(tab *browser.Tab, words string) {
	tab.Type("#composer textarea", words)
	tab.Press(kb.Enter)
	tab.Wait(".from-person >> " + words)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// seen waits for a page to hold some words, and returns it.
func seen(t testing.TB, g *consoletest.Gateway, path, words string) (page string) {
	t.Helper()
	eventually(t, words+" at "+path, func() bool {
		page = g.Get(path).Body
		return strings.Contains(page, words)
	})
	return page
}

// converse begins a conversation, and returns its path.
func converse(g *consoletest.Gateway, words string, fields ...string) string {
	return g.Want(g.Post("/chat", append(fields, "text", words)...), http.StatusNoContent).Header.Get("X-Redirect")
}

func workspace(g *consoletest.Gateway, name string) string {
	return filepath.Join(g.Dir, "workspaces", "main", "console-admin", name)
}

func TestStreamedTurnWithAToolCallInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	hold := make(chan struct{})
	release := sync.OnceFunc(func() { close(hold) })
	defer release()
	const table = "| Region | Q2 | Q3 | Change |\n|---|--:|--:|--:|\n| North | 412 | 468 | +13.6% |\n| South | 377 | 351 | −6.9% |\n| West | 290 | 344 | +18.6% |"
	write := calling("write_file", args{"path": "q3-summary.md", "content": table})
	write.Reasoning = "The figures go into a file first."
	plot(g, map[string][]model.Reply{
		"Compare": {write, calling("send_file", args{"path": "q3-summary.md"}), {
			Text: "Sales rose **7.8%** overall, led by the West.\n\n" + table + "\n\nOnly the South fell. Shall I look into why?", Pace: 40 * time.Millisecond, ChunkSize: 8, Hold: hold,
		}},
		"title Compare": {{Text: `"Third-quarter sales by region."`}},
	})
	project := g.Post("/projects/new", "name", "Quarterly reports", "agent", "main").Header.Get("X-Redirect")
	converse(g, "Board pack outline", "project", strings.TrimPrefix(project, "/chat?project="))
	g.Post(converse(g, "Weekly planning")+"/pin", "pinned", "yes")
	for _, subject := range []string{"Trip to Lisbon in May", "Rename the holiday photos", "Contract terms, side by side"} {
		converse(g, subject)
	}

	tab := g.Browser("/")
	tab.Click(".examples .card >> Remember that")
	tab.Until(`document.querySelector("textarea").value.startsWith("Remember that")`)
	tab.Shot("chat-new")
	say(tab, "Compare Q3 sales with Q2 by region, and send me a summary.")
	tab.Wait(".running .call.done >> send_file")
	tab.Eval(`new MutationObserver(() => window.streamed ||= document.querySelector(".writing")?.textContent).observe(document.body, {subtree: true, childList: true})`)
	release()
	tab.Wait(".completed .prose td >> +18.6%")
	if first := tab.Eval("window.streamed"); !strings.HasPrefix(first, "Sales") {
		t.Errorf("the answer began as %q", first)
	}
	tab.Wait("#state >> Idle")
	tab.Wait("#state >> 2 messages")
	tab.Wait("#title >> Third-quarter sales by region")
	tab.Wait("#groups [aria-current] >> Third-quarter sales by region")
	tab.Shot("chat")
	tab.Click(".thinking summary")
	tab.Wait(".thinking div >> The figures go into a file first.")
	tab.Click(".call.done summary >> write_file")
	tab.Wait(`.call pre >> "path": "q3-summary.md"`)
	tab.Wait(".call h3 >> Result")
	tab.Shot("chat-open")

	tab.Click("#composer summary")
	tab.Click("button >> Show scheduled jobs")
	tab.Wait(".aside")
	tab.Wait(".call pre") // what was opened stays so
	tab.Click("#composer summary")
	tab.Click("button >> Clear conversation")
	tab.Click("#confirm [value=yes]")
	tab.Click(".divider >> Read what came before")
	tab.Wait(".dock >> This conversation has ended.")
	tab.Wait("td >> North")
}

func TestReloadingInMidAnswerInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"story": {calling("list_dir", args{"path": "."}), {Text: "Once upon a time there was", Fault: model.Stall}}})
	tab := g.Browser("/chat")
	say(tab, "Tell a story")
	tab.Wait(".writing >> Once upon a time")
	asked := len(g.Model.Requests())
	tab.Reload()
	tab.Wait(".running .call >> list_dir")
	tab.Wait(".writing >> Once upon a time")
	tab.Click("#list > a >> New conversation")
	tab.Wait(".welcome")
	tab.Click("#groups .thread:has(.spinner)")
	tab.Wait("#state >> Replying")
	if now := len(g.Model.Requests()); now != asked {
		t.Errorf("the model was asked %d times, and after reloads %d", asked, now)
	}

	// The page follows the answer across a restart too, without a reload.
	tab.Wait(".writing >> Once upon a time")
	g.Stop()
	tab.Wait(".reconnecting")
	plot(g, map[string][]model.Reply{"story": {{}, {Text: "A new beginning, and the end.", Pace: 20 * time.Millisecond}}, "another": {{Text: "Long ago and far away", Fault: model.Stall}}})
	g.Run()
	tab.Wait(".completed >> A new beginning, and the end.")
	tab.WaitGone(".entry >> Once upon a time")
	say(tab, "Now another")
	tab.Wait(".writing >> Long ago")
	tab.Click("#stop")
	tab.Wait(".cancelled >> Stopped.")
	tab.WaitGone("#groups .spinner")
}

func TestApprovingByKeyboardInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"notes": {
		calling("write_file", args{"path": "kept.txt", "content": "yes"}), calling("write_file", args{"path": "refused.txt", "content": "no"}),
		calling("user_input", args{"question": "Which format should the summary have?", "options": []string{"Word", "Excel"}}),
		calling("user_input", args{"question": "For whom is it?"}), {Text: "Done."},
	}})
	tab := g.Browser("/chat")
	tab.Choose("#policy select", "manual")
	say(tab, "Write my notes")
	press := func(key, about string) {
		tab.Wait("#panel .request:has([data-armed]):focus >> " + about)
		tab.Press(key)
	}
	tab.Wait("#state >> Waiting")
	tab.Shot("chat-approval")
	press("any", "kept.txt") // a word, whose letters decide nothing
	tab.Until(`document.querySelector("textarea").value === "any"`)
	tab.Press(strings.Repeat(kb.Backspace, 3))
	tab.Click("#panel .prose")
	press("y", "kept.txt")
	press(kb.Escape, "refused.txt")
	tab.Wait("#panel >> Which format")
	tab.Shot("chat-question")
	tab.Click("#panel button >> Excel")
	tab.Wait("#panel >> For whom")
	tab.Type("#composer textarea", "The board")
	tab.Press(kb.Enter)
	tab.Wait(".completed >> Done.")
	for _, record := range []string{".record >> Approved", ".record >> Rejected", ".asked >> Excel", ".asked >> The board"} {
		tab.Wait(record)
	}
	tab.Shot("chat-records")
	_, kept := os.Stat(workspace(g, "kept.txt"))
	if _, refused := os.Stat(workspace(g, "refused.txt")); kept != nil || refused == nil {
		t.Errorf("the approved file: %v; the rejected one: %v", kept, refused)
	}

	tab.Choose("#policy select", "unrestricted")
	tab.Click("#confirm button >> Cancel")
	tab.Until(`document.querySelector("#policy select").value === "manual"`)
	tab.Choose("#policy select", "unrestricted")
	tab.Click("#confirm [value=yes]")
	tab.Wait("#policy.danger")
}

func TestQuickActionsAndStopInChromium(t *testing.T) {
	t.Parallel()
	g, never := consoletest.Start(t), make(chan struct{})
	defer close(never)
	plot(g, map[string][]model.Reply{"List the files": {{Hold: never}}})
	tab := g.Browser(converse(g, "Hi"))
	tab.Wait(".completed >> Hello.")
	choose := func(action string) {
		tab.WaitGone("#composer .menu[open]")
		tab.Until(`!document.querySelector("[aria-busy]")`)
		tab.Click("#composer .menu summary")
		tab.Click("#composer .menu button >> " + action)
	}
	for i, action := range []string{"Show memory", "Show scheduled jobs"} {
		choose(action)
		tab.Until(fmt.Sprint(`document.querySelectorAll(".entry.aside").length === `, i+1))
	}
	for action, start := range map[string]string{"Search news": "Search today", "Create a note": "Save this as a note"} {
		choose(action)
		tab.Until(fmt.Sprintf(`document.querySelector("textarea").value.startsWith(%q)`, start))
	}
	choose("List files")
	tab.Wait("#state >> Replying")
	tab.Until(`!document.querySelector("[aria-busy]")`)
	tab.Click("#stop")
	tab.Wait("#state >> Idle")
	choose("Clear conversation")
	tab.Click("#confirm [value=yes]")
	tab.Wait("a >> Read what came before")
	tab.WaitGone(".from-person")
}

func TestADoubleClickDecidesOneRequestInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"notes": {
		calling("write_file", args{"path": "seen.txt", "content": "yes"}), calling("write_file", args{"path": "other.txt", "content": "no"}), {Text: "Done."},
	}})
	tab := g.Browser(converse(g, "Write my notes", "policy", "manual"))
	tab.Wait("#panel >> seen.txt")
	// The second click comes just as the next request has taken the first one's place.
	tab.Eval(`new MutationObserver((_, observer) => {
		if (!document.querySelector("#panel").innerText.includes("other.txt")) return;
		observer.disconnect();
		document.querySelector("#panel [value=approve]").click();
	}).observe(document.querySelector("#panel"), {childList: true}), true`)
	tab.Click("#panel [value=approve]")
	tab.Wait("#panel .request:has([data-armed]) >> other.txt")
	tab.Click("#panel [value=reject]")
	tab.Wait(".completed >> Done.")
	if _, err := os.Stat(workspace(g, "other.txt")); err == nil {
		t.Error("a request was approved unseen")
	}
}

func TestTelegramApprovalDecidedInTheInboxInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	outside := filepath.Join(t.TempDir(), "rota.txt")
	plot(g, map[string][]model.Reply{
		"rota":  {calling("write_file", args{"path": outside, "content": "Monday: Bob"}), {Text: "The rota is saved."}},
		"lunch": {calling("user_input", args{"question": "Where shall I book?", "options": []string{"The canteen", "The noodle bar"}}), {Text: "Booked."}},
	})
	tab := g.Browser("/inbox")
	tab.Wait(".empty >> Nothing is waiting")
	tab.Shot("inbox-empty")
	bob, cyd := g.Telegram.Direct(telegram.User{ID: 2, Name: "Bob"}), g.Telegram.Direct(telegram.User{ID: 3, Name: "Cyd"})
	bob.Say("Save the rota")
	cyd.Say("Book lunch")
	seen(t, g, "/inbox", "Where shall I book?")
	seen(t, g, "/inbox", "rota.txt")
	tab.Click("a >> Show new requests")
	tab.Wait("#waiting >> 2")
	tab.Shot("inbox")
	tab.Click(".request.approval [value=approve]")
	tab.Wait(".request.approval .settled >> Approved")
	tab.Type(".request.input input", "The park")
	tab.Press(kb.Enter)
	tab.Wait(".request.input .settled >> The park")
	tab.WaitGone("#waiting")
	for seat, want := range map[telegram.Seat][]string{bob: {"Approved by admin", "The rota is saved."}, cyd: {"Answered by admin. The park", "Booked."}} {
		eventually(t, fmt.Sprint(want), func() bool {
			shown := seat.Messages()
			return len(shown) == 2 && strings.Contains(shown[0].Text, want[0]) && len(shown[0].Buttons) == 0 && shown[1].Text == want[1]
		})
	}

	tab.Click(".request.approval header a")
	tab.Wait(".record >> Approved")
	tab.Wait("#groups [aria-current] >> Bob")
	bob.Say("Thank you")
	tab.Wait(".from-agent >> Hello.")
	tab.Shot("chat-telegram")
	g.Want(g.Post(tab.Eval("location.pathname"), "text", "as if from Bob"), http.StatusUnprocessableEntity, "can only be read")
}

func picture() []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, 40, 30)))
	return out.Bytes()
}

func TestUploadingAFileAndDownloadingAResultInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	g.Model.Script(func(r model.Request) model.Reply {
		last := r.Last()
		switch attached := regexp.MustCompile(`bytes: (.*\.csv)\]`).FindStringSubmatch(last.Text); {
		case last.Role == "user" && attached != nil:
			return calling("send_file", args{"path": attached[1]})
		case last.Images > 0:
			return model.Reply{Text: "I see a picture."}
		}
		return model.Reply{Text: "Here it is."}
	})
	tab := g.Browser("/chat")
	tab.Click("#pick-image[aria-disabled]")
	tab.Wait("#toasts >> cannot see pictures")
	tab.Upload("#files", "wrong.txt", []byte("not this one"))
	tab.Upload("#files", "销售 2026.csv", []byte("a,b\n1,2\n"))
	tab.Click("#attached .file >> wrong.txt")
	tab.Wait("#attached >> 销售 2026.csv")
	say(tab, "Send this back")
	tab.Wait(".completed")
	tab.WaitGone(".entry >> wrong.txt")
	for _, link := range []string{".from-agent .file", ".from-person .file"} {
		if name, content := tab.Download(link); name != "销售 2026.csv" || string(content) != "a,b\n1,2\n" {
			t.Errorf("%s saved %q, holding %q", link, name, content)
		}
	}

	g.Stop()
	main := g.Config.Models[config.MainModel]
	main.Vision = true
	g.Config.Models[config.MainModel] = main
	g.Run()
	tab.Wait("#pick-image:not([aria-disabled])")
	tab.Upload("#files", "photo.png", picture())
	tab.Wait("#attached >> photo.png")
	say(tab, "What is this?")
	tab.Wait(".completed >> I see a picture.")
	tab.Until(`document.querySelector(".picture img").naturalWidth === 40`)
	tab.WaitGone("#attached .file")
}

func TestChildsDrawerInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	hold := make(chan struct{})
	release := sync.OnceFunc(func() { close(hold) })
	defer release()
	plot(g, map[string][]model.Reply{
		"Plan": {{Calls: []model.Call{
			model.Tool("spawn", args{"task": "Find the flights", "label": "Flights"}), model.Tool("spawn", args{"task": "Find the hotels", "label": "Hotels"}),
		}}, {Text: "They are at work."}, {Text: "Fly on Friday, and stay by the river."}},
		"Find the flights": {calling("list_dir", args{"path": "."}), {Text: "The **Friday** flight is cheapest.", Hold: hold}},
		"Find the hotels":  {{Text: "By the river."}},
	})
	tab := g.Browser("/chat")
	say(tab, "Plan the trip with sub-agents")
	tab.Wait(".progress >> 1 of 2 done")
	tab.Shot("chat-children")
	tab.Click(".child >> Flights")
	tab.Wait("#drawer .brief >> Find the flights")
	tab.Wait("#drawer .call >> list_dir")
	tab.Wait("#drawer .badge >> Running")
	release()
	tab.Wait("#drawer strong >> Friday")
	tab.Wait("#drawer .badge >> Completed")
	tab.Shot("chat-drawer")
	tab.Press(kb.Escape)
	tab.WaitGone("#drawer")
	tab.Wait(".completed >> Fly on Friday")
	tab.WaitGone(".entry >> They are at work.") // the person was never sent that
	tab.WaitGone("#groups >> Find the flights")
}

func TestHostileTextStaysTextInChromium(t *testing.T) {
	t.Parallel()
	const hostile = `"'><img src=x onerror=window.ran=1><b id=made>`
	const script = "<script>window.ran=1</script>"
	g := consoletest.Start(t)
	page := calling("write_file", args{"path": "page.html", "content": script + hostile})
	page.Reasoning, page.Text = hostile, hostile
	plot(g, map[string][]model.Reply{
		"First": {
			page, calling(hostile, args{"path": hostile}), calling("send_file", args{"path": "page.html"}),
			calling("user_input", args{"question": hostile, "options": []string{hostile, script}}),
			{Text: hostile + "\n\n" + script + "\n\n[one](javascript:window.ran=1) [two](data:text/html,x) [three](/account) ![four](" + g.URL + "/healthz)"},
		},
		"title First": {{Text: hostile}},
		"Second":      {calling("user_input", args{"question": hostile})},
	})
	g.Want(g.Post("/projects/new", "name", hostile, "agent", "main"), http.StatusNoContent)
	g.Telegram.Direct(telegram.User{ID: 2, Name: hostile}).Say("Second " + hostile)
	tab := g.Browser("/chat")
	inert := func(where string) {
		t.Helper()
		if found := tab.Eval(`window.ran || document.querySelector("#made, [onerror], main script")?.outerHTML`); found != "" {
			t.Errorf("%s: %s", where, found)
		}
	}
	tab.Upload("#files", hostile+".svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg">`+script+`</svg>`))
	tab.Wait("#attached >> <b id=made>")
	inert("the input")
	say(tab, "First "+hostile)
	tab.Click("#panel button >> " + script)
	tab.Click(".completed .call summary >> write_file")
	tab.Wait(".call pre >> onerror")
	tab.Wait(".completed .prose >> " + script)
	tab.Until(`document.querySelector("#title").textContent.startsWith("><img")`)
	inert("the stream")
	tab.Reload()
	inert("the page")
	links := tab.Eval(`[...document.querySelectorAll(".prose :is(a, img)")].map(e => e.tagName + " " + e.href)`)
	if links != "A "+g.URL+"/healthz" {
		t.Errorf("the answer holds %s", links)
	}
	for _, link := range []string{".from-person .file", ".from-agent .file"} {
		got := g.Want(g.Get(tab.Eval(`document.querySelector("`+link+`").pathname`)), http.StatusOK, script).Header
		if got.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(got.Get("Content-Disposition"), "attachment") {
			t.Errorf("%s is served with %v", link, got)
		}
	}
	tab.Go("/inbox")
	tab.Wait(".request header >> <b id=made>")
	inert("the inbox")
	tab.Click(".request header a")
	tab.Wait("#title >> <b id=made>")
	inert("another channel's chat")
}

func TestArrangingConversationsInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, nil)
	for i := range 34 {
		converse(g, fmt.Sprint("Subject number ", i))
	}
	tab := g.Browser("/chat")
	tab.Eval(`document.querySelector("#group-loose [data-more]")?.scrollIntoView()`)
	tab.Click("#group-loose .thread >> Subject number 0")
	tab.Wait("#title >> Subject number 0")

	tab.Click("a >> New project")
	tab.Type("#dialog [name=name]", "Garden")
	tab.Shot("chat-dialog")
	tab.Press(kb.Enter)
	tab.Wait(".welcome .badge >> Garden")
	say(tab, "Which roses?")
	tab.Wait(".project .thread >> Which roses?")
	tab.Click("#group-loose .thread >> Subject number 33")
	tab.Wait("#title >> Subject number 33")
	tab.Click(".conversation-head summary")
	tab.Click("a >> Rename or move")
	tab.Choose("#dialog select", "1")
	tab.Type("#dialog [name=title]", "100% compost")
	tab.Press(kb.Enter)
	tab.Wait(".project .thread >> 100% compost")
	tab.Click(".conversation-head summary")
	tab.Click("#pin button")
	tab.Wait("#group-pinned >> 100% compost")
	tab.Wait(".project .thread >> 100% compost")

	tab.Type("#filter [name=q]", "0% COMP")
	tab.Until(`document.querySelector("#group-found")?.innerText.trim() === "100% compost"`)
	tab.Press(kb.Escape)
	tab.Click(".project .menu summary")
	tab.Click(".project button >> Delete")
	tab.Wait("#confirm >> conversations (2)")
	tab.Shot("chat-confirm")
	tab.Click("#confirm [value=yes]")
	tab.Wait(".welcome")
	tab.WaitGone("#groups >> compost")
	tab.WaitGone("#groups >> roses")
}

func TestOnAPhoneInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	plot(g, map[string][]model.Reply{"Greet": {{Text: "**Good** morning."}}})
	converse(g, "Greet me")
	tab := g.Browser("/inbox")
	tab.Resize(390, 800)
	tab.Click(".topbar button")
	tab.Click("#sidebar a >> Chat")
	tab.Click(".list-toggle")
	tab.Click("#groups .thread >> Greet me")
	tab.Wait(".completed")
	tab.Eval(`navigator.clipboard.writeText = async (text) => window.copied = text`)
	tab.Eval(`document.querySelector(".completed .prose").dispatchEvent(new PointerEvent("pointerdown", {pointerType: "touch", bubbles: true}))`)
	tab.Until(`window.copied === "**Good** morning."`)
	tab.Until(`document.documentElement.scrollWidth <= innerWidth`)
}

func TestSetUpHintAndVoiceInChromium(t *testing.T) {
	t.Parallel()
	var spoken sync.Map
	speech := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/transcriptions"):
			fmt.Fprint(w, `{"text": "What is the time?", "language": "en"}`)
		case strings.HasSuffix(r.URL.Path, "/speech"):
			var asked struct{ Input string }
			_ = json.NewDecoder(r.Body).Decode(&asked)
			spoken.Store(asked.Input, true)
			w.Header().Set("Content-Type", "audio/wav")
			fmt.Fprint(w, "RIFF\x44\x03\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data\x20\x03\x00\x00"+strings.Repeat("\x00", 800))
		default:
			fmt.Fprint(w, `{"data": []}`)
		}
	}))
	defer speech.Close()
	var whole config.Config
	g := consoletest.Start(t, func(g *consoletest.Gateway) { whole, g.Config.Models = g.Config, nil })
	tab := g.Browser("/chat")
	tab.Wait("#hint >> There is no model yet")
	tab.Click("#dictate[aria-disabled]")
	tab.Wait("#toasts >> Voice is not set up")
	tab.Shot("chat-hint")

	whole.Console, whole.Voice = g.Config.Console, &voice.Config{BaseURL: speech.URL + "/v1"}
	if err := config.Write(g.Dir, whole); err != nil {
		t.Fatal(err)
	}
	tab.WaitGone("#hint")
	tab.Reload()
	tab.Click("#dictate:not([aria-disabled])")
	tab.Wait("#dictate[aria-pressed]")
	time.Sleep(400 * time.Millisecond) // of the browser's made-up sound
	tab.Click("#dictate")
	tab.Until(`document.querySelector("textarea").value === "What is the time?"`)
	tab.Press(kb.Enter)
	tab.Click("[data-speak]")
	eventually(t, "the answer to be read", func() bool { _, ok := spoken.Load("Hello."); return ok })
	tab.WaitGone("[data-speak][aria-pressed]")
}

func TestARetriedModelCallShowsWhyInChromium(t *testing.T) {
	t.Parallel()
	g, noticed := consoletest.Start(t), atomic.Bool{}
	g.Model.Script(func(model.Request) model.Reply {
		if noticed.Load() {
			return model.Reply{Text: "Here I am."}
		}
		return model.Reply{Status: http.StatusServiceUnavailable, Error: "overloaded " + markup}
	})
	tab := g.Browser("/chat")
	say(tab, "Hi")
	tab.Wait(".retrying >> overloaded </textarea>")
	noticed.Store(true)
	tab.Wait(".from-agent >> Here I am.")
	tab.WaitGone(".retrying")
}
