package feishu

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/await"
)

var errUnsure = errors.New("cannot tell yet whether a reply is to the bot")

// An intake stores the events of one connection: those of a chat in order, and different chats at once.
type intake struct {
	*Channel
	bot  string          // its open_id
	gaps map[string]*gap // by chat; never changed
	// unnamed are messages whose senders' names are to be looked up.
	unnamed chan *message
	backlog backlog
	failed  await.Bell // says that the backlog may have grown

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
	return &intake{
		Channel: c, bot: bot, gaps: gaps, unnamed: make(chan *message, 64), latest: map[string]chan struct{}{},
		backlog: backlog{chats: map[string][]bus.Inbound{}}, failed: await.NewBell(),
	}, nil
}

// run catches up and looks up names, until ctx ends. Events must be arriving by
// now, so that none falls between the history and the connection.
func (in *intake) run(ctx context.Context, sink channels.Sink) {
	var catchingUp sync.WaitGroup
	defer catchingUp.Wait()
	catchingUp.Go(func() { in.clearBacklog(ctx, sink) })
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
	chat, deadline := e.chat(), time.Now().Add(in.patience)
	awaitTurn, leave := in.takeTurn(chat)

	return func(ctx context.Context, sink channels.Sink) error {
		defer leave()
		patient, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		events, err := in.translate(patient, e)
		awaitTurn()
		if len(events) == 0 {
			return err
		}
		err = in.backlog.receive(ctx, sink, chat, events...)
		if err != nil {
			in.log.Warn("an event could not be stored, and is not acknowledged", "error", err)
			in.failed.Ring()
		}
		return err
	}
}

// takeTurn joins a chat's line. The caller must await its turn, and then leave.
func (in *intake) takeTurn(chat string) (awaitTurn, leave func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	previous, done := in.latest[chat], make(chan struct{})
	in.latest[chat] = done
	awaitTurn = func() {
		if previous != nil {
			<-previous
		}
	}
	return awaitTurn, func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		close(done)
		if in.latest[chat] == done {
			delete(in.latest, chat)
		}
	}
}

// translate returns nothing for an event that asks nothing of the bot. Once ctx ends, it does without what it was waiting for.
func (in *intake) translate(ctx context.Context, e *event) ([]bus.Inbound, error) {
	switch e.Header.Type {
	case pressEvent:
		if press, ok := in.readPress(e); ok {
			return []bus.Inbound{press}, nil
		}
	case messageEvent:
		m, direct := e.message()
		if !m.fromPerson() {
			break
		}
		inbound, unsure := in.read(ctx, m, direct, on(in.config.RequireMention))
		if unsure {
			return nil, errUnsure
		}
		if g := in.gaps[m.Chat]; g != nil && !g.await(ctx) {
			delete(inbound.Notes, chatNote+m.Chat) // or else a crash now would skip the gap
		}
		return []bus.Inbound{inbound}, nil
	}
	return nil, nil
}
