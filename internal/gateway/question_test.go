package gateway_test

import (
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

func TestC25TypedAnswerContinuesTheTurn(t *testing.T) {
	story(t, func(w *world) {
		w.on("paint it", asks("Which colour?", "Red", "Blue"))
		w.bob.says("paint it")
		question := w.bob.gets("Which colour?")
		w.restart()
		w.wait(time.Hour)
		w.wantModelCalls(1)

		w.bob.says("a pale green")
		w.bob.gets("Result: a pale green")
		w.bob.seesOutcome(question, "Answered by Bob")
		w.equal("user messages", len(withRole(w.lastRequest().Messages, "user")), 1)
	})
}

func TestOptionIsChosenByButtonOrNumber(t *testing.T) {
	story(t, func(w *world) {
		w.on("paint it", asks("Which colour?", "Red", "Blue"))
		w.bob.says("paint it")
		question := w.bob.gets("1. Red\n2. Blue")
		w.bob.presses(question, 1)
		w.bob.gets("Result: Blue")
		w.bob.presses(question, 0)
		w.bob.gets("already answered")

		w.bob.says("paint it")
		w.bob.says("1")
		w.bob.gets("Which colour?", "Result: Red")

		w.on("order", asks("How many?", "2", "10"))
		w.bob.says("order")
		w.bob.says("2")
		w.bob.gets("How many?", "Result: 2")
	})
}

// twoQuestions has two of Bob's turns ask him something, and returns the one question that he is shown.
func (w *world) twoQuestions() telegram.Message {
	w.on("paint it", after(15*time.Second, asks("Which colour?", "Red", "Blue")))
	w.on("clean up", asks("Delete everything?"))
	w.bob.says("paint it")
	w.bob.says("clean up")
	w.wantModelCalls(2)
	return w.bob.gets("Which colour?")
}

func TestPersonIsAskedOneQuestionAtATime(t *testing.T) {
	story(t, func(w *world) {
		w.twoQuestions()
		w.bob.says("green")
		w.bob.gets("Delete everything?", "Result: green")
		w.bob.says("no")
		w.bob.gets("Result: no")
	})
}

func TestMessageSentBeforeAQuestionIsNotItsAnswer(t *testing.T) {
	stories(t, map[string]func(*world){
		"behind the answer to another": func(w *world) {
			w.twoQuestions()
			w.stop()
			w.bob.Say("green")
			w.bob.Say("yes, green")
			w.start()
		},
		"that a blocked chat never got": func(w *world) {
			w.on("clean up", after(15*time.Second, asks("Delete everything?")))
			w.bob.says("clean up")
			w.telegram.Block(w.bob.chat)
			w.settle()
			w.bob.Say("yes, green")
		},
		"held up at Telegram": func(w *world) {
			w.on("clean up", after(time.Minute, asks("Delete everything?")))
			w.bob.says("clean up")
			lift := w.telegram.Inject(telegram.On{Method: "getUpdates"}, telegram.Hold())
			w.restart()
			w.bob.Say("yes, green")
			w.wait(2 * time.Minute)
			lift()
		},
	}, func(w *world, sendEarly func(*world)) {
		sendEarly(w)
		w.wait(time.Minute)
		w.has(w.prompt(), "yes, green")
		w.lacks(w.prompt(), "tool: yes, green")
		w.bob.news()
		w.bob.says("no")
		w.bob.gets("Result: no")
	}, provoking(403))
}

func TestUndeliverableQuestionHoldsUpNoOther(t *testing.T) {
	story(t, func(w *world) {
		w.telegram.Inject(telegram.On{Method: "sendMessage", Times: 1}, telegram.Fail(400, "Bad Request: reply markup is too long"))
		w.on("paint it", asks("Which colour?"))
		w.bob.says("paint it")
		w.bob.gets("I could not deliver my message")
		w.bob.says("paint it")
		w.bob.gets("Which colour?")
	}, provoking(400))
}

func TestQuestionExpiresAfterADay(t *testing.T) {
	story(t, func(w *world) {
		question := w.twoQuestions()
		w.stop()
		w.wait(24*time.Hour - time.Minute)
		w.start()
		w.settle()
		w.bob.getsNothing()
		w.wait(time.Minute)
		w.bob.gets("unanswered for 24 hours", "Delete everything?")
		w.bob.seesOutcome(question, "Expired")
		w.wantModelCalls(2)
		w.bob.presses(question, 0)
		w.bob.gets("That question has expired")
	})
}

func TestGroupIsServedWhileAQuestionIsOpen(t *testing.T) {
	story(t, func(w *world) {
		_, bob, cyd := w.inTeam()
		w.on("paint it", asks("Which colour?", "Red", "Blue"))
		bob.says("paint it")
		question := bob.gets("Reply to this message to answer.")

		cyd.says("purple", telegram.ReplyTo(question.ID))
		cyd.gets("Re: Cyd (telegram:3): purple")
		w.has(w.prompt(), `the request "paint it" from Bob`)
		cyd.presses(question, 0)
		cyd.gets("for someone else")

		bob.Say("talking among ourselves")
		bob.Say("green", telegram.ReplyTo(question.ID))
		w.settle()
		bob.gets("Result: green")
	})
}

func TestAdminAnswersForAnotherOnlyByReplying(t *testing.T) {
	story(t, func(w *world) {
		ada, bob, _ := w.inTeam()
		w.on("paint it", asks("Which colour?"))
		bob.says("paint it")
		question := bob.gets("Which colour?")
		ada.says("hello")
		ada.gets("Re: Ada")
		ada.says("black", telegram.ReplyTo(question.ID))
		ada.gets("Result: black")
		w.has(w.lastRequest().Last().Text, "[Answered by telegram:1]")
		bob.seesOutcome(question, "Answered by Ada")
	})
}

func TestFileAnswersAQuestion(t *testing.T) {
	story(t, func(w *world) {
		w.on("sum it up", asks("Which file?"))
		w.bob.says("sum it up")
		w.bob.SendDocument("sales.csv", []byte("1,2"), "")
		w.settle()
		w.bob.gets("Which file?", "Result:")
		w.wantFile(w.attached()[0], "1,2")
	})
}

func TestQuestionShowsThePlanAndNeverAsksForSecrets(t *testing.T) {
	story(t, func(w *world) {
		question := calls("user_input", args{"question": "Is the key set?", "required_for": "credentials"})
		question.Text = "First I will log in."
		w.on("deploy", question)
		w.bob.says("deploy")
		w.bob.gets("First I will log in.\n\nIs the key set?\n\nDo not send passwords or keys here.")
	})
}

func TestMessageIsNoAnswerToAQuestionThatHasNotArrived(t *testing.T) {
	story(t, func(w *world) {
		w.on("work", asks("Delete everything?"))
		lift := w.telegram.Inject(telegram.On{Method: "sendMessage"}, telegram.Page(502))
		w.bob.says("work")
		w.bob.says("ok, are you there?")
		lift()
		w.wait(time.Minute)
		w.bob.gets("Delete everything?", "Re: ok, are you there?")
	})
}

func TestAnswerCountsThoughItsQuestionIsNotYetKnownToBeSent(t *testing.T) {
	for name, faults := range map[string][]telegram.Fault{
		"the response is lost":        {telegram.Drop()},
		"the response is slow":        {telegram.Late(5 * time.Second)},
		"it is lost at a retry":       {telegram.Throttle(time.Second), telegram.Drop()},
		"the retries are turned away": {telegram.Drop(), telegram.Page(502), telegram.Page(502), telegram.Page(502)},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, func(w *world) {
				w.on("paint it", asks("Which colour?"))
				for _, fault := range faults {
					w.telegram.Inject(telegram.On{Method: "sendMessage", Times: 1}, fault)
				}
				w.bob.Say("paint it")
				if err := w.telegram.Wait(w.Context(), func() bool { return len(w.bob.Messages()) > 0 }); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Duration(len(faults)/4) * time.Second) // the last case is answered between retries
				w.bob.Say("red")
				w.wait(time.Minute)
				if shown := w.bob.Messages(); shown[len(shown)-1].Text != "Result: red" {
					t.Errorf("the chat shows %+v", shown)
				}
			}, provoking(429))
		})
	}
}
