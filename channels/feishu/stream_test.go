package feishu

import (
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

func (r *rig) preview(markdown string) channels.Part {
	part := r.part(markdown)
	part.Preview = true
	return part
}

func TestC21UpdatesRiseOneAtATimeAndSurviveARefusal(t *testing.T) {
	r := parallel(t)
	id := r.send(annsChat, r.preview("One"))
	r.server.Fail("card.content", 400, sequenceTooLow, "out of sequence")
	more := r.preview("One two")
	var updates sync.WaitGroup
	for range 8 {
		updates.Go(func() { equal(t, r.Edit(t.Context(), annsChat, id, more), nil) })
	}
	updates.Wait()
	equal(t, []any{only(t, r.ann).Text, r.server.Streaming(), len(r.server.Calls("card.content"))}, []any{"One two", 1, 9})
	must(t, r.Edit(t.Context(), annsChat, id, r.part("One two **three**")))
	equal(t, []any{only(t, r.ann).Text, r.server.Streaming()}, []any{"One two three", 0})
}

func TestC21AnswerCanReplaceACardThatTakesNoMoreUpdates(t *testing.T) {
	r := parallel(t)
	id, answer := r.send(annsChat, r.preview("One")), r.part("One two")
	for range 2 {
		r.server.Fail("card.replace", 400, sequenceTooLow, "out of sequence")
	}
	equal(t, r.failure(r.Edit(t.Context(), annsChat, id, answer)).Failure, channels.Refused)
	must(t, r.Delete(t.Context(), annsChat, id))
	r.send(annsChat, answer)
	equal(t, only(t, r.ann).Text, "One two")
}

func TestPreviewIsSealedAfterARestart(t *testing.T) {
	r := parallel(t)
	id := r.send(annsChat, r.preview("One"))
	must(t, r.Edit(t.Context(), annsChat, id, r.preview("One two")))
	time.Sleep(5 * time.Millisecond) // no restart is quicker
	r.rebuild()
	must(t, r.Edit(t.Context(), annsChat, id, r.part("Done")))
	equal(t, []any{only(t, r.ann).Text, r.server.Streaming()}, []any{"Done", 0})
}

func TestPreviewGoesOnAfterStreamingTimesOut(t *testing.T) {
	r := parallel(t)
	id := r.send(annsChat, r.preview("One"))
	r.server.EndStreaming()
	must(t, r.Edit(t.Context(), annsChat, id, r.preview("One two")))
	equal(t, []any{only(t, r.ann).Text, r.server.Streaming()}, []any{"One two", 1})
}

func TestPreviewIsEditedWithoutCardKit(t *testing.T) {
	r := parallel(t)
	r.server.Withhold(emulator.ScopeCardKit)
	id := r.send(annsChat, r.preview("One"))
	for range 25 { // more edits than text allows
		must(t, r.Edit(t.Context(), annsChat, id, r.preview("One two")))
	}
	must(t, r.Edit(t.Context(), annsChat, id, r.part("Done")))
	r.send(theGroup, r.preview("Another"))
	equal(t, []any{only(t, r.ann).Text, len(r.server.Calls("card.create"))}, []any{"Done", 1})
}
