package gateway_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestTypingShowsOnlyWhileAnAnswerIsSlow(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("quick")
		w.equal("calls beyond the answer", len(w.telegram.Calls("sendChatAction", "sendMessageDraft", "editMessageText")), 0)

		w.on("slow", after(9*time.Second, answer("Done.")))
		w.bob.says("slow")
		w.wait(time.Minute)
		w.bob.gets("Re: quick", "Done.")
		w.equal("typings", len(w.telegram.Typings(w.bob.chat)), 3)
	})
}

func TestC10EditedPreviewRollsOver(t *testing.T) {
	stories(t, map[string]int64{"group": team, "direct chat without drafts": 2}, func(w *world, chat int64) {
		bob := w.bob.in(chat)
		w.on("essay", slowly(2*time.Minute, answer(words(6000))))
		bob.says("essay")
		w.equal("previews after 10 s", len(bob.Messages()), 1)
		w.wait(107 * time.Second)
		previews := bob.Messages()
		w.equal("previews just before the end", len(previews), 2)

		w.settle()
		final := bob.news()
		w.equal("the text", strings.Join(textsOf(final), " "), words(6000))
		w.equal("the messages", []int64{final[0].ID, final[1].ID}, []int64{previews[0].ID, previews[1].ID})
	}, withoutDrafts)
}

func TestC10DraftsGiveWayToTheAnswer(t *testing.T) {
	story(t, func(w *world) {
		w.on("essay", slowly(time.Minute, answer(words(6000))))
		w.bob.says("essay")
		w.bob.getsNothing()
		w.wait(time.Minute)

		final, drafts := w.bob.news(), w.telegram.Drafts(w.bob.chat)
		w.equal("the text", strings.Join(textsOf(final), " "), words(6000))
		w.has(drafts[0].Text, "w0000")
		last := drafts[len(drafts)-1]
		w.has(last.Text, "w0900")
		if last.At.After(final[0].Changed) {
			w.Error("a draft followed the answer")
		}
	})
}

// previewing has Bob start a reply of five minutes in the group, and returns once it fills two previews.
func (w *world) previewing(reply model.Reply) person {
	bob := w.bob.in(team)
	reply.Text = words(6000)
	w.on("essay", slowly(5*time.Minute, reply))
	bob.says("essay")
	w.wait(4 * time.Minute)
	w.equal("previews", len(bob.Messages()), 2)
	return bob
}

func TestStopClearsPreviews(t *testing.T) {
	story(t, func(w *world) {
		bob := w.previewing(model.Reply{})
		bob.says("/stop")
		w.equal("the chat", textsOf(bob.news()), []string{"Stopped."})
	})
}

func TestRetryReplacesPreviews(t *testing.T) {
	story(t, func(w *world) {
		bob := w.previewing(model.Reply{Fault: model.Drop})
		w.on("essay", answer("Second try."))
		w.wait(2 * time.Minute)
		w.equal("the chat", textsOf(bob.news()), []string{"Second try."})
	}, patient)
}

func TestRestartLeavesNoPreview(t *testing.T) {
	story(t, func(w *world) {
		bob := w.previewing(model.Reply{})
		w.on("essay", after(time.Second, answer("Second try.")))
		w.restart()
		w.settle()
		w.equal("the chat", textsOf(bob.news()), []string{"Second try."})
	})
}

func TestPromptIsANewMessageInPlaceOfPreviews(t *testing.T) {
	story(t, func(w *world) {
		bob := w.previewing(appendsTo(w.outside("f")))
		previews := bob.Messages()
		w.wait(2 * time.Minute)
		if bob.gets("Approval needed").ID <= previews[1].ID {
			w.Error("the prompt is an edit, which notifies nobody")
		}
	}, patient)
}

func TestAnswerArrivesThoughItsPreviewCannotBeEdited(t *testing.T) {
	story(t, func(w *world) {
		bob := w.previewing(model.Reply{})
		w.telegram.Inject(telegram.On{Method: "editMessageText"}, telegram.Fail(400, "Bad Request: message to edit not found"))
		w.wait(2 * time.Minute)
		w.equal("the text", strings.Join(textsOf(bob.news()), " "), words(6000))
	}, patient, provoking(400))
}

func TestC41CutsFallBetweenCharacters(t *testing.T) {
	story(t, func(w *world) {
		long := "a" + strings.Repeat("汉😀", 15_000)
		reply := long[:1+7*2000]
		w.writeFile(w.bob.file("long.txt"), long)
		w.on("read", calls("read_file", args{"path": "long.txt"}), slowly(8*time.Second, answer(reply)))
		w.bob.says("read")
		shown, _, _ := strings.Cut(strings.Join(textsOf(w.bob.news()), ""), "Context ") // a warning follows
		w.equal("the answer", shown, reply)

		cut := []string{w.lastRequest().Last().Text}
		w.has(cut[0], "Cut to fit the context window")
		for _, draft := range w.telegram.Drafts(w.bob.chat) {
			cut = append(cut, draft.Text)
		}
		w.has(cut[len(cut)-1], "汉😀")
		for _, text := range cut {
			w.equal("valid UTF-8", utf8.ValidString(text), true)
			w.lacks(text, "\ufffd", `\x`)
		}
	}, withWindow(12_000))
}

func TestPreviewShowsNoPartOfASecret(t *testing.T) {
	story(t, func(w *world) {
		w.on("go", slowly(time.Minute, answer("Invalid key "+stage.APIKey+", said the relay.")))
		w.bob.says("go")
		w.wait(2 * time.Minute)
		w.bob.gets("Invalid key [secret], said")
		drafts := w.telegram.Drafts(w.bob.chat)
		w.has(drafts[len(drafts)-1].Text, "[secret]") // and the audit looks through them all
	})
}
