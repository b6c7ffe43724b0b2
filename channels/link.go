package channels

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/bus"
)

// A Link joins one [Channel] to the bus, in both directions.
type Link struct {
	Name    string
	gate    *gate
	courier *courier
}

// NewLink returns a link for a channel of that name. It has no effect until it is attached.
func NewLink(b *bus.Bus, name string, channel Channel, log *slog.Logger) *Link {
	c := newCourier(b, name, channel, log.With("channel", name))
	return &Link{Name: name, gate: newGate(c), courier: c}
}

// Attach makes the link its channel's port on the bus, in place of any other. It comes before [Link.Run].
func (l *Link) Attach() { l.courier.bus.Attach(l.Name, l.courier) }

// Run receives and delivers until ctx ends. A send that is under way then is
// given a few seconds to finish, so that a restart does not repeat it.
// Of several nodes, only one does so at a time.
func (l *Link) Run(ctx context.Context) error { return l.courier.bus.Serve(ctx, l.Name, l.serve) }

func (l *Link) serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.courier.run(ctx) })
	group.Go(func() error {
		defer l.gate.stop()
		return l.courier.channel.Run(ctx, l.gate)
	})
	return group.Wait()
}

// Webhook returns the handler through which the channel receives, or nil if it needs none.
func (l *Link) Webhook() http.Handler {
	if hooked, ok := l.courier.channel.(Hooked); ok {
		return hooked.Webhook(l.gate)
	}
	return nil
}

// Problem returns why the channel is down, or nil.
func (l *Link) Problem() error {
	if l.courier.bus.ServedElsewhere(l.Name) {
		return nil
	}
	return cmp.Or(l.gate.problem(), l.courier.denied())
}

// Warnings returns the faults that leave the channel up.
func (l *Link) Warnings() []string {
	if warner, ok := l.courier.channel.(Warner); ok && !l.courier.bus.ServedElsewhere(l.Name) {
		return warner.Warnings()
	}
	return nil
}
