package channels

import (
	"context"
	"errors"
	"sync"

	"github.com/clawgate/clawgate/bus"
)

var errNotConnected = errors.New("not connected yet")

// A gate is a channel's [Sink]: it lets admitted people through to the bus.
type gate struct {
	*courier
	porch
	asides sync.WaitGroup

	mu       sync.Mutex
	reported error
	told     map[bus.Place]bool // of the current storage outage
}

func newGate(c *courier) *gate {
	return &gate{courier: c, porch: newPorch(), reported: errNotConnected, told: map[bus.Place]bool{}}
}

func (g *gate) Receive(ctx context.Context, events []bus.Inbound) error {
	admitted := make([]bus.Inbound, 0, len(events))
	for _, in := range events {
		if in.Message.Overheard && in.Message.Album == "" { // another part of an album may address the bot
			continue
		}
		in.Place.Channel = g.name
		switch ok, err := g.screen(ctx, &in); {
		case err != nil:
			return err
		case ok:
			admitted = append(admitted, in)
		}
	}
	if len(admitted) == 0 {
		return nil
	}
	g.awaitPrompts(ctx, admitted)
	err := g.bus.Accept(admitted...)
	g.tellOfOutage(ctx, admitted, err)
	return err
}

// tellOfOutage breaks the silence when not even a notice can be stored, once for each chat.
func (g *gate) tellOfOutage(ctx context.Context, events []bus.Inbound, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil {
		clear(g.told)
		return
	}
	for _, in := range events {
		if !g.told[in.Place] && !in.Message.Overheard {
			g.told[in.Place] = true
			g.aside(ctx, in.Place, g.bus.Language().Say("I cannot store messages just now, so yours has to wait. It is not lost: I will answer once the operator has mended the gateway's storage."))
		}
	}
}

// aside sends a notice past the outbox: once, and only if no reply would wait for it.
func (g *gate) aside(ctx context.Context, to bus.Place, notice string) {
	done, ok := g.account.spare()
	if !ok {
		return
	}
	g.asides.Go(func() {
		defer done()
		// A webhook's context ends with its request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if _, err := g.channel.Send(ctx, to, notePart(notice)); err != nil {
			g.log.Debug("a notice was not sent", "chat", to.Chat, "error", err)
		}
	})
}

func (g *gate) Move(from, to string) error { return g.bus.Move(g.name, from, to) }

func (g *gate) Reopen(chat string) error { return g.bus.Reopen(g.name, chat) }

func (g *gate) Report(problem error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case problem == nil && g.reported != nil:
		g.log.Info("the channel is up")
	case problem != nil && (g.reported == nil || problem.Error() != g.reported.Error()):
		g.log.Warn("the channel is down, and keeps trying", "error", problem)
	}
	g.reported = problem
}

func (g *gate) problem() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.reported
}

func (g *gate) stop() {
	g.asides.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.reported = errNotConnected
}
