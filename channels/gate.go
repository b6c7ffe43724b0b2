package channels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	// strangerQuiet is how long after one notice a stranger causes no other.
	strangerQuiet = 10 * time.Minute
	strangersKept = 20
)

var errNotConnected = errors.New("not connected yet")

// A Stranger is someone who wrote to the bot and was not admitted. Strangers are
// kept in memory only, so that they cannot fill the disk.
type Stranger struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	At   time.Time `json:"at"`
}

// A gate is a channel's [Sink]: it lets admitted people through to the bus.
type gate struct {
	*courier
	access    Access
	strangers *lru.Cache[string, Stranger]
	notices   *rate.Limiter // bounds what a crowd of strangers costs in log lines and replies
	asides    sync.WaitGroup

	mu       sync.Mutex
	reported error
	told     map[bus.Place]bool // of the current storage outage
}

func newGate(c *courier, access Access) *gate {
	strangers, _ := lru.New[string, Stranger](strangersKept) // fails only for a size below 1
	return &gate{
		courier: c, access: access, strangers: strangers,
		notices: rate.NewLimiter(rate.Every(3*time.Second), 10), reported: errNotConnected, told: map[bus.Place]bool{},
	}
}

func (g *gate) Receive(ctx context.Context, events []bus.Inbound) error {
	admitted := make([]bus.Inbound, 0, len(events))
	for _, in := range events {
		if in.Message.Overheard && in.Message.Album == "" { // another part of an album may address the bot
			continue
		}
		in.Place.Channel = g.name
		switch ok, err := g.admits(in); {
		case err != nil:
			return err
		case ok:
			admitted = append(admitted, in)
		case !in.Message.Overheard:
			g.turnAway(ctx, in)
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

func (g *gate) admits(in bus.Inbound) (bool, error) {
	allowed := func(id string) bool { return slices.Contains(g.access.AllowFrom, ID(id)) }
	if allowed(everyone) || allowed(in.Sender.ID) || slices.ContainsFunc(in.Sender.Groups, allowed) || g.bus.IsAdmin(in.Person()) {
		return true, nil
	}
	if in.Place.Direct {
		return false, nil
	}
	former, err := g.bus.FormerAddress(g.name, in.Place.Chat)
	return allowed(in.Place.Chat) || former != "" && allowed(former), err
}

func (g *gate) turnAway(ctx context.Context, in bus.Inbound) {
	id := in.Sender.ID
	if last, seen := g.strangers.Get(id); seen && time.Since(last.At) < strangerQuiet {
		return
	}
	stranger := Stranger{ID: id, Name: text.Visible(text.Excerpt(in.Sender.Name, 40)), At: time.Now()}
	g.strangers.Add(id, stranger)
	if !g.notices.Allow() {
		return
	}
	g.log.Warn("a stranger wrote, and was not admitted", "id", id, "name", stranger.Name, "chat", in.Place.Chat,
		"remedy", fmt.Sprintf("add %s to channels.%s.allow_from, or to admins if it is you, and restart", id, g.name))
	if in.Place.Direct {
		g.aside(ctx, in.Place, g.bus.Language().Say("This bot is private. To be let in, give its operator your id: %s", id))
	}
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
