package feishu

import (
	"context"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
)

// relay is a sink that stores nothing.
type relay struct {
	channels.Sink
	events chan bus.Inbound
}

func (r relay) Receive(_ context.Context, events []bus.Inbound) error {
	r.events <- events[0]
	return nil
}

// BenchmarkMessageAndReply includes the emulator's share.
func BenchmarkMessageAndReply(b *testing.B) {
	r := newRig(b, emulator.Options{Insistent: true})
	sink := relay{r.host, make(chan bus.Inbound, 1)}
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	go r.Run(ctx, sink) //nolint:errcheck // it returns nil
	r.until("the channel is up", r.server.Connected)
	for b.Loop() {
		r.ann.Say("hello")
		r.send((<-sink.events).Place, r.part("Hello to you."))
	}
}

func BenchmarkSplitLongAnswer(b *testing.B) {
	text := markup.Render(strings.Repeat("**要点：**说明 `a_b` 与 <c> 的 [区别](https://example.com)。\n\n", 2000))
	limits := newRig(b, emulator.Options{}).Capabilities().Text
	for b.Loop() {
		for _, part := range markup.Split(text, limits) {
			cardForm(channels.Part{Text: part}, annsChat, false)
		}
	}
}
