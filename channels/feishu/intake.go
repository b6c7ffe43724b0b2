package feishu

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
)

// An intake stores the events of one connection: those of a chat in order, and different chats at once.
type intake struct {
	*Channel
	bot  string          // its open_id
	gaps map[string]*gap // by chat; never changed
	// unnamed are messages whose senders' names are to be looked up.
	unnamed chan *message

	mu     sync.Mutex
	latest map[string]chan struct{} // by chat, closed when its latest event is done with
}

func (c *Channel) newIntake(ctx context.Context) (*intake, error) {
	bot, err := c.api.botID(ctx)
	if err != nil {
		return nil, err
	}
	gaps, err := c.findGaps()
	if err != nil {
		return nil, fmt.Errorf("read where to catch up from: %w", err)
	}
	return &intake{Channel: c, bot: bot, gaps: gaps, unnamed: make(chan *message, 64), latest: map[string]chan struct{}{}}, nil
}

// run catches up and looks up names, until ctx ends. Events must be arriving by
// now, so that none falls between the history and the connection.
func (in *intake) run(ctx context.Context, sink channels.Sink) {
	var catchingUp sync.WaitGroup
	defer catchingUp.Wait()
	for _, g := range in.gaps {
		catchingUp.Go(func() { in.catchUp(ctx, sink, g) })
	}
	for {
		select {
		case m := <-in.unnamed:
			in.learnName(ctx, m)
		case <-ctx.Done():
			return
		}
	}
}

// enqueue gives an event its place in its chat. The caller must call store,
// and acknowledge the event only if that succeeds.
func (in *intake) enqueue(e *event) (store func(context.Context, channels.Sink) error) {
	chat, done, deadline := e.chat(), make(chan struct{}), time.Now().Add(in.patience)
	in.mu.Lock()
	defer in.mu.Unlock()
	previous := in.latest[chat]
	in.latest[chat] = done

	return func(ctx context.Context, sink channels.Sink) error {
		defer in.leave(chat, done)
		patient, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		inbound, ok := in.translate(patient, e)
		if previous != nil {
			<-previous
		}
		if !ok {
			return nil
		}
		err := sink.Receive(ctx, []bus.Inbound{inbound})
		if err != nil && ctx.Err() == nil {
			in.log.Warn("an event could not be stored, and is left for the platform to offer again", "error", err)
		}
		return err
	}
}

func (in *intake) leave(chat string, done chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	close(done)
	if in.latest[chat] == done {
		delete(in.latest, chat)
	}
}

// translate is false for an event that asks nothing of the bot. Once ctx ends, it does without what it was waiting for.
func (in *intake) translate(ctx context.Context, e *event) (bus.Inbound, bool) {
	switch e.Header.Type {
	case pressEvent:
		return in.readPress(e)
	case messageEvent:
		m, direct := e.message()
		if !m.fromPerson() {
			break
		}
		inbound := in.read(ctx, m, direct)
		if g := in.gaps[m.Chat]; g != nil && !g.await(ctx) {
			delete(inbound.Notes, chatNote+m.Chat) // or else a crash now would skip the gap
		}
		return inbound, true
	}
	return bus.Inbound{}, false
}
