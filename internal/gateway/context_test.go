package gateway_test

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

var topicWord = regexp.MustCompile(`topic\d+`)

func isRecap(r model.Request) bool { return strings.Contains(r.Messages[0].Text, "keep the memory") }

// recapping has the model answer requests for a recap in some way, and the rest as before.
func (w *world) recapping(reply func(model.Request) model.Reply) {
	w.model.Script(func(r model.Request) model.Reply {
		if isRecap(r) {
			return reply(r)
		}
		return w.script(r)
	})
}

// listsTopics is a recap that keeps what a test looks for.
func listsTopics(r model.Request) model.Reply {
	return answer("About " + strings.Join(slices.Compact(topicWord.FindAllString(r.Last().Text, -1)), " ") + ".")
}

func (w *world) requests(recaps bool) []model.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r model.Request) bool { return isRecap(r) != recaps })
}

// lastTurn returns the text of the last request that was not for a recap.
func (w *world) lastTurn() string {
	turns := w.requests(false)
	return string(turns[len(turns)-1].Body)
}

func (p person) conversation() *store.Conversation {
	c, err := p.w.store.CurrentConversation("telegram", fmt.Sprint(p.chat), "")
	p.w.check(err)
	return c
}

// talks holds turns of about so many characters, each on a topic of its own.
func (p person) talks(first, last, characters int) {
	for n := first; n <= last; n++ {
		p.says(strings.Repeat("lorem ipsum ", characters/12) + fmt.Sprint("\ntopic", n))
	}
}

func TestShortConversationIsNeverCompressed(t *testing.T) {
	story(t, func(w *world) {
		w.bob.talks(1, 60, 60)
		w.wantModelCalls(60)
		w.has(w.lastTurn(), `topic1"`, `topic60"`)
		w.lacks(w.lastTurn(), "Recap", "context_ref")
	})
}

func TestLongConversationFoldsInStepsAndLevelsOff(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.writeFile(w.bob.file("notes"), words(6000))
		w.on("read", calls("read_file", args{"path": "notes"}), answer("Done."))
		const turns = 150
		for n := 1; n <= turns; n++ {
			w.bob.says(fmt.Sprint(words(2400), " topic", n, " read"))
			if n == 70 {
				w.restart()
			}
		}

		last := w.requests(false)[2*turns-1]
		var whole, cut int
		for _, m := range withRole(last.Messages, "tool") {
			if strings.Contains(m.Text, "All of it is in ref-") {
				cut++
			} else {
				whole++
			}
		}
		if users := len(withRole(last.Messages, "user")); whole < 6 || whole > 10 || cut != 10 || users > 45 {
			w.Errorf("the last prompt has %d turns, %d whole results and %d cut ones", users, whole, cut)
		}
		for n := 1; n <= turns; n++ {
			if !slices.Contains(topicWord.FindAllString(string(last.Body), -1), fmt.Sprint("topic", n)) {
				w.Fatalf("topic%d is in neither the prompt nor its recap", n)
			}
		}
		recaps, err := w.store.Recaps(w.bob.conversation().ID)
		w.check(err)
		if asked := len(w.requests(true)); len(recaps) > 20 || asked <= 20 || asked > turns/5+2 {
			w.Errorf("%d recaps are kept, from %d calls", len(recaps), asked)
		}

		// The start of the prompt changes only when the boundary moves.
		moves, all := 0, w.requests(false)
		for i := 1; i < len(all); i++ {
			if before := all[i-1].Messages; len(all[i].Messages) < len(before) ||
				!slices.EqualFunc(before, all[i].Messages[:len(before)], func(a, b model.Message) bool { return bytes.Equal(a.Raw, b.Raw) }) {
				moves++
			}
		}
		if moves > turns/5 {
			w.Errorf("the start of the prompt changed %d times", moves)
		}
		stored, err := w.store.Turns(w.bob.conversation().ID, 0, turns)
		w.check(err)
		w.equal("the first result as stored", len(stored[0].Steps[2].Text) > 5000, true)
		w.equal("messages to the chat", len(w.bob.Messages()), turns)
	})
}

func TestRecapsUseTheAuxiliaryModelAndHoldUpNoTurn(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(func(r model.Request) model.Reply { return after(4*time.Minute, listsTopics(r)) })
		w.bob.talks(1, 12, 9000)
		w.equal("answers", len(w.bob.Messages()), 12)
		w.equal("the model of the recap", w.requests(true)[0].Model, "cheap")
		w.restart()
		w.wait(5 * time.Minute)
		w.equal("typing, for background work", len(w.telegram.Typings(w.bob.chat)), 0)
		w.bob.says("next")
		w.has(w.lastTurn(), "About topic1 topic2 topic3 topic4 topic5.")

		usage, err := w.store.Usage(w.bob.conversation().ID)
		w.check(err)
		i := slices.IndexFunc(usage, func(u store.Usage) bool { return u.Purpose == "recap" && u.Status == "ok" })
		w.equal("whose recap it was", usage[i].Requester, "telegram:2")
	}, func(w *world) {
		cheap := w.config.Models[config.MainModel]
		cheap.Model = "cheap"
		w.config.Models[config.AuxiliaryModel] = cheap
	})
}

func TestFullContextIsWarnedOfOnceAndThenSummarised(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.bob.talks(1, 2, 12_000)
		w.bob.talks(3, 9, 1200)
		var notices []string
		for _, m := range w.bob.Messages() {
			if !strings.HasPrefix(m.Text, "Re:") {
				notices = append(notices, m.Text)
			}
		}
		if !slices.EqualFunc(notices, []string{"Context low", "summarised its older part"}, strings.Contains) {
			w.Fatalf("the notices are %q", notices)
		}
		w.has(w.lastTurn(), "About topic1", `topic9"`)
	}, withWindow(12_500))
}

func TestTurnGoesOnWhenSummarisingFailsAndTheRecapIsMadeLater(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(func(model.Request) model.Reply { return model.Reply{Status: 402, Error: "Insufficient Balance"} })
		w.bob.talks(1, 3, 12_000)
		w.has(strings.Join(textsOf(w.bob.news()), "\n"), "left out until I can summarise it", "Re: topic3")
		w.lacks(w.lastTurn(), "topic1")

		w.recapping(listsTopics)
		w.bob.talks(4, 5, 6)
		w.has(w.lastTurn(), "About topic1")
	}, withWindow(12_500))
}

func TestC33ResultsPastTheWindowAreCutAndSummariesFitIt(t *testing.T) {
	story(t, func(w *world) {
		w.model.Enforce(model.Rules{Window: 6000})
		w.recapping(listsTopics)
		w.writeFile(w.bob.file("notes"), words(15_000))
		read := calls("read_file", args{"path": "notes"})
		w.on("topic1", read, read, read, answer("Read."))
		w.on("topic2", read, read, read, answer("Read again."))
		w.bob.says("topic1")
		w.has(w.lastTurn(), "Cut to fit the context window. All of it is in ref-", "context_ref")
		w.bob.says("topic2")
		w.bob.says("/compact")
		w.bob.says("next")
		w.bob.gets("Read.", "Read again.", "I have summarised", "Re: next")
		w.has(w.lastTurn(), "topic1", "topic2")
		for _, r := range w.requests(true) {
			w.equal("a recap's request fits", r.Tokens() <= 6000, true)
		}
	})
}

func TestCompactAndContextCommands(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.bob.says("/compact")
		w.bob.gets("nothing to summarise")
		w.bob.talks(1, 3, 600)
		w.bob.says("/context")
		w.bob.gets("Re:", "Re:", "Re:", "Turns in it: 3, of which 3 in full")
		w.wantModelCalls(3)

		w.bob.Say("/compact")
		w.bob.says("right behind it")
		w.bob.says("/context")
		w.bob.gets("I have summarised", "Re: right behind it", "Turns in it: 1, of which 1 in full.\nA recap")
		w.has(w.lastTurn(), "About topic1 topic2 topic3.")
		w.lacks(w.lastTurn(), "lorem")

		w.cyd.says("hello")
		w.lacks(w.lastTurn(), "topic1")
		w.bob.says("/new")
		w.bob.says("hello")
		w.lacks(w.lastTurn(), "topic1")
	})
}

func TestOnlyAnAdminChangesAConversationsModel(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		bob.says("/model")
		bob.says("/model large")
		ada.says("/model Large")
		ada.says("/new")
		bob.says("hello")
		bob.gets("among: large, main", "Only an admin", "the model here is large", "new conversation", "Re:")
		w.equal("the model", w.lastRequest().Model, "big-1")
		w.bob.says("hello")
		w.equal("the model elsewhere", w.lastRequest().Model, "scripted")
	}, func(w *world) {
		large := w.config.Models[config.MainModel]
		large.Model = "big-1"
		w.config.Models["large"] = large
	})
}

func TestChatIsToldOnceThatItsModelHasLeftTheSettings(t *testing.T) {
	story(t, func(w *world) {
		w.ada.says("/model large")
		delete(w.config.Models, "large")
		w.apply()
		w.ada.says("hello")
		w.ada.gets("the model here is large", "large, is no longer in the settings, so I am using main", "Re: hello")
		w.restart()
		w.ada.says("again")
		w.ada.gets("Re: again")
	}, func(w *world) { w.config.Models["large"] = w.config.Models[config.MainModel] })
}

func TestLargeResultIsStoredWholeAndReadOnlyInItsConversation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	story(t, func(w *world) {
		w.writeFile(w.ada.file("big"), strings.Repeat("漢", 30_000)+"the Needle"+strings.Repeat("😀", 30_000)+"the end")
		w.on("print", calls("run_command", args{"command": "cat big"}), answer("Printed."))
		w.ada.says("print")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		shown := w.lastRequest().Last().Text
		w.has(shown, "holds the 60029 characters", "Exit code 0", "the end")
		w.has(string(w.lastRequest().Tools), "context_ref")
		w.equal("a preview", len([]rune(shown)) < 2200, true)
		id := regexp.MustCompile(`ref-\d+-\d+`).FindString(shown)
		w.restart()

		result := func(p person, with args) string {
			cue := fmt.Sprint("use", len(w.model.Requests()))
			w.on(cue, calls("context_ref", with), answer("Used."))
			p.says(cue)
			return w.lastRequest().Last().Text
		}
		w.has(result(w.ada, args{"action": "search", "ref_id": id, "query": "NEEDLE"}), "[At character 30016]", "漢the Needle😀")
		w.equal("a slice", result(w.ada, args{"action": "read", "ref_id": id, "start": 30_011, "max_chars": 12}), "[Characters 30011 to 30023 of 60029]\n漢the Needle😀")
		w.has(result(w.ada, args{"action": "read", "ref_id": id, "start": 1 << 30}), "60029 to 60029")
		w.has(result(w.ada, args{"action": "read", "ref_id": id, "start": -5, "max_chars": 1 << 30}), "[Characters 0 to 19500 of")
		w.has(result(w.ada, args{"action": "search", "ref_id": id, "query": "漢", "limit": 1000}), "There are more from character")
		w.has(result(w.ada, args{"ref_id": id}), "run_command, 60029 characters")
		w.equal("references", strings.Count(result(w.ada, args{"action": "list"}), "ref-"), 1)

		w.has(result(w.bob, args{"ref_id": id}), "not found")
		w.lacks(string(w.lastRequest().Tools), "context_ref")
		w.ada.says("/new")
		w.has(result(w.ada, args{"action": "read", "ref_id": id}), "not found")
	})
}

func TestPastTurnsAreCutForTheConversationsOwnModel(t *testing.T) {
	story(t, func(w *world) {
		w.ada.talks(1, 1, 20_000)
		w.ada.says("/model large")
		w.ada.says("next")
		w.lacks(w.lastTurn(), "Cut to fit")
		w.ada.says("/model main")
		w.ada.says("again")
		w.has(w.lastTurn(), "Cut to fit")
	}, func(w *world) { w.config.Models["large"] = w.config.Models[config.MainModel] }, withWindow(12_500))
}

func TestRecapsThatOutgrowTheirShareAreMergedNotDropped(t *testing.T) {
	stories(t, map[string]bool{"by the model": false, "though the provider refuses": true}, func(w *world, refuses bool) {
		w.recapping(func(r model.Request) model.Reply {
			if refuses && strings.HasPrefix(r.Last().Text, "About") {
				return model.Reply{Status: 400, Error: "Content Exists Risk"}
			}
			return answer(listsTopics(r).Text + strings.Repeat(" and so on", 400))
		})
		for n := 1; n <= 3; n++ {
			w.bob.talks(n, n, 60)
			w.bob.says("/compact")
			w.wait(time.Minute)
		}
		w.bob.says("next")
		w.has(w.lastTurn(), "topic1", "topic3")
		w.lacks(w.lastTurn(), "lorem")
	}, withWindow(12_500))
}

func TestHistoryThatAStoppedTurnPushedOutIsRecapped(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(listsTopics)
		w.writeFile(w.bob.file("notes"), words(15_000))
		read := calls("read_file", args{"path": "notes"})
		w.on("study", read, read, read, after(time.Minute, answer("Late.")))
		w.bob.talks(1, 2, 1200)
		w.bob.says("study")
		w.bob.says("/stop")
		w.bob.says("next")
		w.has(w.lastTurn(), "topic1")
	}, withWindow(12_500))
}

func TestNewEndsTheRecapsOfTheOldConversation(t *testing.T) {
	story(t, func(w *world) {
		w.recapping(func(r model.Request) model.Reply { return after(4*time.Minute, listsTopics(r)) })
		w.bob.talks(1, 17, 9000)
		w.bob.says("/new")
		w.wait(20 * time.Minute)
		w.equal("requests for a recap", len(w.requests(true)), 1)
	})
}

func TestRecapSuitsAModelThatWantsRolesToAlternate(t *testing.T) {
	story(t, func(w *world) {
		w.model.Enforce(model.Rules{Alternate: true})
		w.recapping(listsTopics)
		w.bob.says("topic1")
		w.bob.says("/compact")
		w.bob.says("next")
		w.has(w.lastTurn(), "About topic1")
		w.bob.gets("Re:", "I have summarised", "Re: next")
	})
}

func TestSideCallsFallBackToTheConversationsOwnModel(t *testing.T) {
	stories(t, map[string]model.Reply{"none": {}, "down": {Status: 503, Error: "down"}, "bad key": {Status: 401, Error: "no"}}, func(w *world, fault model.Reply) {
		if withSecondModel(w); fault.Status != 0 {
			cheap := w.config.Models[config.MainModel]
			cheap.Model = "cheap"
			w.config.Models[config.AuxiliaryModel] = cheap
		}
		w.restart()
		w.recapping(func(r model.Request) model.Reply {
			if r.Model == "cheap" {
				return fault
			}
			return listsTopics(r)
		})
		w.ada.says("/model small")
		w.ada.talks(1, 12, 9000)
		w.wait(15 * time.Second)
		w.ada.says("next")
		w.has(w.lastTurn(), "About topic1")
		w.equal("the default model was asked", slices.ContainsFunc(w.model.Requests(), func(r model.Request) bool { return r.Model == "scripted" }), false)
	})
}
