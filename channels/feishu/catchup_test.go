package feishu

import (
	"fmt"
	"testing"
	"time"

	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

func unheard(text string, age time.Duration) emulator.Draft {
	d := emulator.Text(text)
	if d.Unheard = true; age > 0 {
		d.At = time.Now().Add(-age)
	}
	return d
}

func TestMissedMessagesComeAheadOfNewOnes(t *testing.T) {
	inBothModes(t, emulator.Options{}, func(t *testing.T, r *rig) {
		r.ann.Send(unheard("from before they were admitted", 0))
		r.start().hear(r.ann, emulator.Text("before"))
		r.halt()
		r.send(annsChat, r.part("the bot's own"))
		r.ann.Send(unheard("missed 1", 0))
		r.server.Recall(r.ann.Send(unheard("recalled", 0)))
		r.ann.Send(unheard("missed 2", 0))

		release := r.server.Hold("list")
		r.start().ann.Say("new")
		time.AfterFunc(50*time.Millisecond, release)
		equal(t, r.texts(4), []string{"before", "missed 1", "missed 2", "new"})
		missed := r.host.Events()[1]
		equal(t, []any{missed.Place, missed.Sender.Name}, []any{annsChat, "Person 1"})
	})
}

func TestCatchingUpCoversOldAndNewTopicsAfterADisconnection(t *testing.T) {
	r := parallel(t).start()
	old := r.server.Seat(1, 1, 1)
	place := r.hear(old, emulator.Text("@_user_1 before", bot)).Place
	release := r.server.Hold("list")
	r.server.Disconnect()
	old.Send(unheard("in the old topic", 0))
	r.inGroup.Send(unheard("in the group", 0))
	r.server.Seat(1, 2, 1).Send(unheard("in a new topic", 0))
	release()
	equal(t, r.texts(5), []string{"before", "in the old topic", "in the group", "Topic 2", "in a new topic"})
	equal(t, r.host.Events()[1].Place, place)
}

func TestCatchingUpIsCappedByAgeAndCount(t *testing.T) {
	r := parallel(t).start()
	for _, seat := range []*emulator.Seat{r.ann, r.inGroup} {
		d := emulator.Text("before")
		d.At = time.Now().Add(-72 * time.Hour)
		r.hear(seat, d)
	}
	r.halt()
	r.inGroup.Send(unheard("too old", 25*time.Hour))
	r.inGroup.Send(unheard("in time", 23*time.Hour))
	for i := range 230 {
		r.ann.Send(unheard(fmt.Sprint(i), 0))
	}
	r.start().texts(203)
	got := map[bool][]string{}
	for _, e := range r.host.Events()[2:] {
		got[e.Place.Direct] = append(got[e.Place.Direct], e.Message.Text)
	}
	equal(t, got[false], []string{"in time"})
	equal(t, []any{len(got[true]), got[true][0], got[true][199]}, []any{200, "30", "229"})
}

func TestGapOutlivesANewMessageAndACrash(t *testing.T) {
	r := parallel(t).start()
	r.hear(r.ann, emulator.Text("before"))
	r.halt()
	r.ann.Send(unheard("missed", 0))
	release := r.server.Hold("list")
	r.start().hear(r.ann, emulator.Text("new"))
	equal(t, r.acks(2), []bool{true, true})
	r.halt()
	release()
	r.server.Fail("list", 500, 1500, "internal error")
	equal(t, r.start().texts(3), []string{"before", "new", "missed"})
}

func TestCatchingUpIsQuietWithoutItsScope(t *testing.T) {
	r := parallel(t).start()
	r.hear(r.ann, emulator.Text("before"))
	r.halt()
	r.server.Withhold(emulator.ScopeRead)
	in := r.start().hear(r.ann, emulator.Text("new"))
	equal(t, []any{r.host.Up(), len(r.server.Calls("list")), len(in.Notes)}, []any{true, 1, 1})
}

func TestDroppingRequireMentionDoesNotReviveOldTalk(t *testing.T) {
	r := parallel(t).start()
	r.hear(r.inGroup, emulator.Text("@_user_1 before", bot))
	r.inGroup.Send(unheard("old talk", 0)) // the real sink keeps nothing that is overheard
	r.halt()
	r.cfg.RequireMention = new(false)
	r.start().texts(2) // or catching up could read the next message too
	r.hear(r.inGroup, emulator.Text("new talk"))
	for _, e := range r.host.Events() {
		equal(t, e.Message.Overheard, e.Message.Text == "old talk")
	}
	r.halt()
	r.inGroup.Send(unheard("missed talk", 0))
	r.start().texts(4)
	equal(t, r.host.Events()[3].Message.Overheard, false)
}
