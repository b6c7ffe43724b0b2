// Package maixcam is the TCP server to which MaixCam cameras connect. Each device
// is a direct chat. docs/maixcam.md gives the protocol.
//
// Detections come at the camera's frame rate, and become "appeared", "still there"
// and "gone" before the sink, so a frame that changes nothing costs no commit. What
// is in view is stored with each event, and a detection is acknowledged only after
// its event: a restart neither repeats an appearance nor forgets its end.
package maixcam

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	// replyLife is how long a reply waits for its device. Later it would describe another scene.
	replyLife      = 5 * time.Minute
	maxReplyLength = 4000
)

// A Channel serves the cameras of one configuration.
type Channel struct {
	config    Config
	rules     rules
	log       *slog.Logger
	notebook  channels.Notebook
	snapshots album
	devices   map[string]*device // never changed after New
	listen    func(network, address string) (net.Listener, error)
}

var _ interface {
	channels.Channel
	channels.Warner
} = (*Channel)(nil)

// A device is a camera that the settings admit.
type device struct {
	id   string
	conn atomic.Pointer[connection] // nil while it is offline
	// refused says that a wrong token has been given in its name since it last connected.
	refused atomic.Bool
}

// New returns a channel without using the network.
func New(cfg Config, env channels.Env) (*Channel, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	devices := map[string]*device{}
	for _, id := range cfg.Access().AllowFrom {
		devices[string(id)] = &device{id: string(id)}
	}
	return &Channel{
		config: cfg, rules: cfg.rules(), log: env.Log, notebook: env.Notebook,
		snapshots: album(filepath.Join(env.Dir, "snapshots")), devices: devices, listen: net.Listen,
	}, nil
}

// Capabilities says that a camera takes text and nothing else.
func (c *Channel) Capabilities() channels.Capabilities {
	return channels.Capabilities{Text: markup.Limits{Length: maxReplyLength}}
}

// Warnings names the cameras that are offline.
func (c *Channel) Warnings() (all []string) {
	for _, id := range slices.Sorted(maps.Keys(c.devices)) {
		switch device := c.devices[id]; {
		case device.conn.Load() != nil:
		case device.refused.Load():
			all = append(all, fmt.Sprintf("camera %s was turned away: its token differs from channels.maixcam.devices.%s", id, id))
		default:
			all = append(all, fmt.Sprintf("camera %s is offline: if it is running, check its host, port and device_id", id))
		}
	}
	return all
}

// Send gives a device a command that holds the part's text. One that has waited too long is dropped.
func (c *Channel) Send(ctx context.Context, to bus.Place, part channels.Part) (bus.MessageID, error) {
	device, known := c.devices[to.Chat]
	if !known {
		return "", wire.Refused("there is no camera %q in channels.maixcam.devices", to.Chat)
	}
	if waited := time.Since(part.Queued); !part.Queued.IsZero() && waited > replyLife {
		c.log.Info("dropped a reply that its camera did not take in time", "device", device.id, "waited", waited.Round(time.Second))
		return "", nil
	}
	conn := device.conn.Load()
	if conn == nil {
		return "", fmt.Errorf("camera %s is offline", device.id)
	}
	command := outFrame{Type: "command", ID: part.Key, Timestamp: time.Now().Unix(), Message: part.Text.Plain, ChatID: device.id}
	if err := conn.deliver(ctx, command); err != nil {
		return "", fmt.Errorf("send to camera %s: %w", device.id, err)
	}
	return bus.MessageID(part.Key), nil
}
