package gateway_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestFirstPromptMatchesItsGoldenFile(t *testing.T) {
	story(t, func(w *world) {
		const golden = "testdata/first_prompt.txt"
		w.bob.says("Hello!")
		var got strings.Builder
		for _, m := range w.lastRequest().Messages {
			fmt.Fprintf(&got, "=== %s\n%s\n", m.Role, filepath.ToSlash(strings.ReplaceAll(m.Text, w.dir, "DATA")))
		}
		got.WriteString("=== tools\n")
		for _, rest := range strings.Split(string(w.lastRequest().Tools), `"function":{"name":"`)[1:] {
			name, _, _ := strings.Cut(rest, `"`)
			got.WriteString(name + "\n")
		}
		if *update {
			w.check(os.WriteFile(golden, []byte(got.String()), 0o644))
		}
		w.wantFile(golden, got.String())
	})
}

func TestC34EarlierMessagesAreResentUnchanged(t *testing.T) {
	story(t, func(w *world) {
		w.on("work on this file", appendsTo("tally"))
		w.bob.says("work on this file")
		w.wait(2 * time.Minute)
		w.bob.says("second")
		w.restart() // so that the history comes from the store
		w.bob.says("third")

		w.wantModelCalls(4)
		requests := w.model.Requests()
		for i, later := range requests[1:] {
			w.equal("the tools", string(later.Tools), string(requests[i].Tools))
			for j, m := range requests[i].Messages {
				w.equal("a message", string(later.Messages[j].Raw), string(m.Raw))
			}
		}
	})
}

func withWindow(tokens int) func(*world) {
	return withModel(func(c *llm.Config) { c.ContextWindow = tokens })
}

// readThrice has each "read" make three parallel calls, with results of about so many characters.
func (w *world) readThrice(characters int) {
	w.writeFile(w.bob.file("page"), strings.Repeat("lorem ipsum ", characters/12))
	read := calls("read_file", args{"path": "page"})
	w.on("read", together(read, read, read), answer("Read."))
}

// The emulator refuses any call without its result, and any result without its call.
func TestC26HistoryBoundaryPartsNoCallFromItsResult(t *testing.T) {
	story(t, func(w *world) {
		w.model.Enforce(model.Rules{Window: 6000, Alternate: true})
		w.recapping(listsTopics)
		for i := range 12 {
			w.readThrice(300 + 700*(i%5))
			w.bob.says(fmt.Sprintf("turn-%02d read", i))
			w.has(fmt.Sprint(textsOf(w.bob.news())), "Read.") // beside notices of the context
			if i == 6 {
				w.restart()
			}
		}
		w.equal("calls for turns", len(w.requests(false)), 24)
		w.has(w.lastTurn(), "turn-10")
		w.lacks(w.lastTurn(), "turn-00")
	}, withWindow(8000))
}

func TestC26StopBetweenACallAndItsResult(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", together(appendsTo("tally"), appendsTo(w.outside("f")), appendsTo("tally")))
		w.ada.says("work")
		w.ada.says("/stop")
		w.ada.says("hello")
		w.ada.gets("Cancelled", "Stopped.", "Re: hello")
		w.equal("calls closed by the stop", strings.Count(w.prompt(), "ended before this call had a result"), 2)
		w.wantFile(w.ada.file("tally"), "x")
	})
}

func TestC26ProviderWithASmallerWindowThanConfigured(t *testing.T) {
	story(t, func(w *world) {
		w.model.Enforce(model.Rules{Window: 5000})
		for _, characters := range []int{2000, 2000, 2000, 18_000, 2000} {
			w.readThrice(characters)
			w.bob.says("read")
			w.bob.gets("Read.")
		}
	})
}

// Some servers number the calls of each reply from zero. A paused turn is not in
// the prompts of the turns that pass it, so their ids can be the same as its own.
func TestC26CallIDsStayUniqueAroundAPause(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		question, look := asks("Which one?"), looksAround()
		question.Calls[0].ID, look.Calls[0].ID = "call_0", "call_0"
		w.on("choose", question)
		w.on("look", look, answer("Looked."))
		bob.says("choose")
		cyd.says("look")
		bob.says("red")
		cyd.says("hello")
		bob.gets("Which one?", "Looked.", "Result: red", "hello")
		results := withRole(w.lastRequest().Messages, "tool")
		if results[0].CallID == results[1].CallID {
			w.Errorf("two calls have the id %s", results[0].CallID)
		}
	})
}

func TestMessageLongerThanTheWindowSpoilsOnlyItsTurn(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says(strings.Repeat("汉", 4000))
		w.bob.gets("cannot take so long a conversation")
		w.bob.says("hello")
		w.bob.gets("Re: hello")
	}, withWindow(4000))
}

// Every story ends with a search for secrets in prompts, chats and the log.
func TestSecretsAreMasked(t *testing.T) {
	story(t, func(w *world) {
		w.on("read", calls("read_file", args{"path": "keys"}))
		w.writeFile(w.bob.file("keys"), stage.APIKey+" and "+telegram.Token)
		w.bob.says("read")
		w.bob.gets("[secret] and [secret]")

		pasted := w.bob.says("is " + stage.APIKey + " yours?")
		w.bob.gets("is [secret] yours?")
		w.bob.says("well?", telegram.ReplyTo(pasted.MessageID))
		w.has(w.lastRequest().Last().Text, `"is [secret] yours?"`)

		w.on("hello", answer("The relay does not know the key "+stage.APIKey))
		w.bob.says("hello")
		w.bob.says("again")
		w.has(w.prompt(), "does not know the key [secret]")
	})
}

func TestSecretIsMaskedBeforeItIsCut(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("check it", asks("Sure?"))
		bob.says(words(60) + " " + stage.APIKey + " check it")
		cyd.says("hello")
		w.has(w.prompt(), "[Paused", "[secret]")
	})
}

func TestOneHugeTurnDoesNotPushOutTheHistory(t *testing.T) {
	stories(t, map[string]func(*world){
		"a call": func(w *world) {
			w.on("big", calls("write_file", args{"path": "f", "content": words(60_000)}), answer("Done."))
			w.bob.says("big")
		},
		"a message": func(w *world) { w.bob.says(words(1<<20) + "\nbig") },
	}, func(w *world, hugeTurn func(*world)) {
		w.bob.says("remember pineapple")
		hugeTurn(w)
		w.bob.says("next")
		w.has(w.prompt(), "remember pineapple", "user: [")
		w.has(w.lastRequest().Last().Text, "next")
	}, withModel(func(c *llm.Config) { c.ContextWindow = 16_000 }))
}

func TestTurnThatTheProviderRefusedLeavesThePrompt(t *testing.T) {
	story(t, func(w *world) {
		w.on("forbidden words", model.Reply{Status: 400, Error: "Content Exists Risk"})
		w.bob.says("forbidden words")
		w.bob.says("next")
		w.bob.gets("Content Exists Risk", "Re: next")
		w.lacks(w.prompt(), "forbidden")
	})
}
