package channels

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	// shutdownGrace is how long a send that is under way may take to finish.
	shutdownGrace = 5 * time.Second
	// pacersKept is more chats than an account's rate can reach within a chat's longest period.
	pacersKept = 4096
)

// A courier is a channel's [bus.Port]. It gives each chat that has something to
// be sent or shown a lane of its own, so that one blocked chat delays no other.
type courier struct {
	name    string
	channel Channel
	caps    Capabilities
	bus     *bus.Bus
	outbox  bus.Outbox
	log     *slog.Logger

	account *pacer
	pacers  *lru.Cache[bus.ChatID, *pacer]
	signals *rate.Limiter // typing and drafts, which platforms do not count as messages

	denial  atomic.Pointer[denial]
	prompts sync.Map // by chat address, those that are being sent

	mu    sync.Mutex
	lanes map[bus.ChatID]*lane // nil while news is not for this courier
	start func(*lane)          // nil unless run is running
}

func newCourier(b *bus.Bus, name string, channel Channel, log *slog.Logger) *courier {
	caps := channel.Capabilities()
	pacers, _ := lru.New[bus.ChatID, *pacer](pacersKept) // fails only for a size below 1
	c := &courier{
		name: name, channel: channel, caps: caps, bus: b, outbox: b.Outbox(), log: log,
		account: newPacer(caps.AccountRates), pacers: pacers, signals: rate.NewLimiter(20, 20),
	}
	c.heed(!b.Shared()) // tasks can start before run does
	return c
}

// heed starts or stops the taking of news.
func (c *courier) heed(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !on {
		c.start, c.lanes = nil, nil
	} else if c.lanes == nil {
		c.lanes = map[bus.ChatID]*lane{}
	}
}

// run takes up what earlier processes left undelivered, and runs the lanes until ctx ends.
func (c *courier) run(ctx context.Context) error {
	c.heed(true)
	defer c.heed(false)
	owed, err := c.outbox.Owed(c.name)
	if err != nil {
		return fmt.Errorf("read the outbox: %w", err)
	}
	previews, err := c.outbox.Previews(c.name)
	if err != nil {
		return fmt.Errorf("read the previews: %w", err)
	}
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	var running sync.WaitGroup

	c.mu.Lock()
	for _, chat := range owed {
		c.lane(chat).owed = true
	}
	for _, p := range previews {
		l := c.lane(p.ChatID)
		l.previews = append(l.previews, &preview{Preview: p})
	}
	c.start = func(l *lane) {
		l.sending = sending
		running.Go(func() { l.run(ctx) })
	}
	for _, l := range c.lanes {
		c.start(l)
	}
	c.mu.Unlock()

	<-ctx.Done()
	c.heed(false)
	defer time.AfterFunc(shutdownGrace, abandon).Stop()
	running.Wait()
	return nil
}

// lane returns a chat's lane, starting one if need be. The caller holds mu.
func (c *courier) lane(chat bus.ChatID) *lane {
	l := c.lanes[chat]
	if l == nil {
		l = &lane{courier: c, chat: chat, news: await.NewBell(), runs: map[bus.TaskID]*progress{}, endPrompt: func() {}}
		c.lanes[chat] = l
		if c.start != nil {
			c.start(l)
		}
	}
	return l
}

func (c *courier) Wake(chat bus.ChatID, _ string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes == nil {
		return
	}
	l := c.lane(chat)
	l.owed = true
	if l.interrupt != nil {
		l.interrupt()
	}
	l.news.Ring()
}

func (c *courier) Observe(event bus.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lanes != nil {
		c.lane(event.Chat.ID).observe(event)
	}
}

func (c *courier) Download(ctx context.Context, attachment bus.Attachment, save func(io.Reader) error) error {
	return patiently(ctx, func() error {
		content, err := c.channel.Open(ctx, attachment)
		if err != nil {
			return err
		}
		defer content.Close()
		return save(content)
	})
}

// pacerOf returns a chat's own pacer, which outlives its lane.
func (c *courier) pacerOf(chat bus.Chat) *pacer {
	p, ok := c.pacers.Get(chat.ID)
	if !ok {
		rates := c.caps.GroupRates
		if chat.Direct {
			rates = c.caps.DirectRates
		}
		p = newPacer(rates)
		c.pacers.Add(chat.ID, p)
	}
	return p
}
