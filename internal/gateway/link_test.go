package gateway_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/locale"
)

var linkCode = regexp.MustCompile(`/link [A-Z0-9]{10}`)

// offers asks for a code, and returns the command that enters it.
func (p person) offers() string {
	p.says("/link")
	return linkCode.FindString(p.gets("Within 10 minutes").Text)
}

func (w *world) link(a, b person) {
	b.says(a.offers())
	a.presses(a.gets("Link this account with "+b.user.Name), 0)
	a.gets("other account too")
	b.presses(b.gets("Link this account with "+a.user.Name), 0)
	a.gets("now linked")
	b.gets("now linked")
}

func TestLinkedAccountAnswersUntilUnlinked(t *testing.T) {
	story(t, func(w *world) {
		w.link(w.bob, w.cyd)
		w.restart()
		w.on("plan", asks("Where to?", "Hills"))
		w.bob.says("plan")
		question := w.bob.gets("Where to?")
		w.cyd.says("/pending")
		copied := w.cyd.gets("Where to?")
		w.cyd.says("the coast")
		w.bob.gets("Result: the coast")
		w.bob.seesOutcome(question, "Answered by Cyd")
		w.cyd.seesOutcome(copied, "Answered by Cyd")

		w.bob.says("plan")
		w.bob.gets("Where to?")
		w.cyd.says("/pending")
		copied = w.cyd.gets("Where to?")
		w.bob.says("/unlink")
		w.bob.gets("no other")
		w.cyd.presses(copied, 0)
		w.cyd.says("the coast")
		w.cyd.says("/pending")
		w.cyd.gets("no longer linked", "for someone else", "Re: the coast", "Nothing is waiting")
	})
}

func TestPendingShowsAnAdminWhatWaitsForOne(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", appendsTo(w.outside("a")))
		w.bob.says("work")
		w.ada.gets("Approval needed")
		w.cyd.says("/pending")
		w.cyd.gets("Nothing is waiting")
		w.ada.says("/pending")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		w.bob.gets("Approval needed", "Result:")
	})
}

func TestEveryLinkedAccountHearsOfANewOne(t *testing.T) {
	story(t, func(w *world) {
		w.link(w.ada, w.bob)
		w.cyd.says(w.bob.offers())
		w.bob.presses(w.bob.gets("Link this account"), 0)
		w.cyd.presses(w.cyd.gets("Link this account"), 0)
		w.ada.gets("now linked with telegram:3")
		w.cyd.gets("now linked with telegram:1", "now linked with telegram:2")
	})
}

func TestLinkPassesOnNoRole(t *testing.T) {
	story(t, func(w *world) {
		w.link(w.ada, w.bob)
		w.on("work", appendsTo(w.outside("a")))
		w.ada.says("work")
		w.bob.says("/pending")
		w.bob.presses(w.bob.gets("Approval needed"), approve)
		w.bob.says("/whoami")
		w.has(w.bob.gets("Only an admin", "a member").Text, "Linked with telegram:1")
		w.wantFile(w.outside("a"), "")
	})
}

func TestLinkNeedsBothAccountsInTimeAndInPrivate(t *testing.T) {
	story(t, func(w *world) {
		_, inGroup, _ := w.inTeam()
		enter := w.bob.offers()
		inGroup.says(enter)
		inGroup.gets("only in a direct chat")
		w.bob.says(enter)
		w.bob.gets("from your other account")

		w.cyd.says(enter)
		confirm := w.cyd.gets("Link this account")
		w.ada.says(enter)
		w.ada.says(confirm.Buttons[0][0].Data)
		w.ada.gets("wrong, used or expired", "wrong, used or expired")
		w.cyd.presses(confirm, 0)
		w.cyd.presses(confirm, 0)
		w.cyd.gets("other account too", "other account too")

		w.wait(10 * time.Minute)
		w.bob.presses(w.bob.gets("Link this account"), 0)
		w.bob.says("/whoami")
		w.lacks(w.bob.gets("wrong, used or expired", "a member").Text, "Linked")
	})
}

func TestMessageToAnotherChatNeedsAnAdminOrAnEntry(t *testing.T) {
	story(t, func(w *world) {
		group := w.ada.in(team)
		w.on("here", calls("message", args{"content": "A"}), calls("message", args{"content": "B", "chat_id": 2}), answer("C"))
		w.bob.says("here")
		w.bob.gets("A", "B", "C")

		w.on("listed", calls("message", args{"content": "Lunch!", "channel": "Telegram", "chat_id": team}))
		w.bob.says("listed")
		group.gets("From Bob (telegram:2)\n\nLunch!")

		w.on("other", calls("message", args{"content": "Psst", "chat_id": "telegram:3"}))
		w.bob.says("other")
		w.cyd.getsNothing()
		request := w.ada.gets("Approval needed")
		w.has(request.Text, "Psst", "chat_id: 3", "another chat")
		w.ada.presses(request, approve)
		w.cyd.gets("Psst")

		w.on("nobody", calls("message", args{"content": "Hi", "chat_id": "404"}))
		w.ada.says("nobody")
		w.ada.presses(w.ada.gets("Approval needed"), approve)
		w.has(strings.Join(textsOf(w.ada.news()), "\n"), "could not deliver my message to telegram:404")

		w.on("by fax", calls("message", args{"content": "Hi", "channel": "fax", "chat_id": "1"}))
		w.cyd.says("by fax")
		w.cyd.gets("channel must be one of telegram")
	}, func(w *world) { w.config.Messages.AllowTo = []string{"telegram:-1001"} }, provoking(400, 403))
}

func TestNoticesFollowTheLanguageSetting(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", appendsTo(w.outside("a")))
		w.ada.says("work")
		request := w.ada.gets("需要批准：append_file")
		w.has(request.Text, "它会写入工作区以外的位置")
		w.equal("the first button", request.Buttons[0][0].Label, "批准")
		w.ada.presses(request, reject)
		w.ada.seesOutcome(request, "Ada 已拒绝")
		w.ada.says("/help")
		w.ada.gets("Refused", "/stop — 停止正在进行的工作")
	}, func(w *world) { w.config.Language = locale.Language("zh-CN") })
}
