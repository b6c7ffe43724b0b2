package maixcam

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

// listed is how many devices the settings name. Any other is a stranger.
const listed = 300

// A Driver is a fleet of cameras, each turned on when it is first asked for. A camera is not a
// person: what its traits rule out panics, and the faults of a platform's server do nothing.
type Driver struct {
	address string

	mu      sync.Mutex
	devices map[int]*Device
	latest  *Device
	refused bool

	changeMu sync.Mutex
	changed  chan struct{}
}

var _ platform.Driver = (*Driver)(nil)

// NewDriver chooses a free loopback port for the gateway, and turns on device 1.
func NewDriver() (*Driver, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Driver{address: listener.Addr().String(), devices: map[int]*Device{}, changed: make(chan struct{})}
	listener.Close()
	d.Device(1)
	return d, nil
}

func token(person int) string { return fmt.Sprintf("emulated-camera-%03d-token", person) }

// Device returns the camera that stands for a person.
func (d *Driver) Device(person int) *Device {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.devices[person] == nil {
		d.devices[person] = Start(Options{
			ID: d.UserID(person), Token: d.tokenNow(person), Changed: d.announce,
			Dial: func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", d.address) },
		})
	}
	return d.devices[person]
}

func (d *Driver) tokenNow(person int) string {
	if d.refused {
		return "not-the-token-of-any-camera"
	}
	return token(person)
}

func (d *Driver) fleet() map[int]*Device {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.devices)
}

// Name implements [platform.Driver].
func (*Driver) Name() string { return "maixcam" }

// Settings lists devices 1 to 300, and makes every detection an event.
func (d *Driver) Settings() map[string]any {
	devices := map[string]any{}
	for person := 1; person <= listed; person++ {
		devices[d.UserID(person)] = token(person)
	}
	return map[string]any{"listen": d.address, "devices": devices, "gone_seconds": 0, "events_per_hour": 100_000_000}
}

// Secrets implements [platform.Driver].
func (*Driver) Secrets() (tokens []string) {
	for person := 1; person <= listed; person++ {
		tokens = append(tokens, token(person))
	}
	return tokens
}

// Traits implements [platform.Driver].
func (*Driver) Traits() platform.Traits {
	return platform.Traits{KeepsMessages: true, Idempotent: true}
}

// UserID returns a device's id.
func (*Driver) UserID(person int) string { return fmt.Sprint("cam-", person) }

// Direct implements [platform.Driver].
func (d *Driver) Direct(person int) platform.Seat { return seat{d, d.Device(person), d.UserID(person)} }

// Group panics.
func (*Driver) Group(_, _, _ int) platform.Seat { panic("cameras have no groups") }

// Connected reports whether every listed device that is on has been welcomed.
func (d *Driver) Connected() bool {
	for person, device := range d.fleet() {
		if person >= 1 && person <= listed && !device.Status().Connected {
			return false
		}
	}
	return true
}

// Disconnect implements [platform.Driver].
func (d *Driver) Disconnect() {
	for _, device := range d.fleet() {
		device.Disconnect()
	}
}

// Redeliver implements [platform.Driver].
func (d *Driver) Redeliver() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.latest.Repeat()
}

// RefuseCredentials makes the devices give wrong tokens. The gateway logs that, and the channel stays up.
func (d *Driver) RefuseCredentials() (end func()) {
	refuse := func(refused bool) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.refused = refused
		for person, device := range d.devices {
			device.UseToken(d.tokenNow(person))
		}
	}
	refuse(true)
	return func() { refuse(false) }
}

// WebhooksAt does nothing.
func (*Driver) WebhooksAt(string) {}

// Throttle does nothing.
func (*Driver) Throttle(time.Duration) {}

// LoseAnswer does nothing; [Device.LoseAck] is its like for one device.
func (*Driver) LoseAnswer() {}

// Outage does nothing.
func (*Driver) Outage() (end func()) { return func() {} }

// HangUp does nothing.
func (*Driver) HangUp() {}

// Lenient does nothing.
func (*Driver) Lenient() {}

// Violations implements [platform.Driver].
func (d *Driver) Violations() (all []string) {
	for _, device := range d.fleet() {
		all = append(all, device.Status().Violations...)
	}
	slices.Sort(all)
	return all
}

// Changed implements [platform.Driver].
func (d *Driver) Changed() <-chan struct{} {
	d.changeMu.Lock()
	defer d.changeMu.Unlock()
	return d.changed
}

func (d *Driver) announce() {
	d.changeMu.Lock()
	defer d.changeMu.Unlock()
	close(d.changed)
	d.changed = make(chan struct{})
}

// Close turns every device off.
func (d *Driver) Close() {
	for _, device := range d.fleet() {
		device.Close()
	}
}

type seat struct {
	driver *Driver
	device *Device
	id     string
}

func (s seat) ChatID() string { return s.id }

// Say sends a detection whose label is the text.
func (s seat) Say(text string) {
	s.driver.mu.Lock()
	s.driver.latest = s.device
	s.driver.mu.Unlock()
	s.device.Detect(Detection{Label: text, Score: 0.9})
}

func (s seat) Clear() { s.device.change(func() { s.device.commands = nil }) }

func (s seat) Messages() (messages []platform.Message) {
	for _, command := range s.device.Status().Commands {
		messages = append(messages, platform.Message{ID: command.ID, Text: command.Message, Changed: command.At})
	}
	return messages
}

func (seat) Chatter(string)                 { panic("cameras have no groups") }
func (seat) Reply(platform.Message, string) { panic("cameras cannot quote") }
func (seat) SendFile(string, []byte)        { panic("cameras send no files but snapshots") }
func (seat) Press(platform.Message, int)    { panic("cameras have no buttons") }
