// Package maixcam emulates cameras, which are the clients of their protocol. A
// device resends and deduplicates as the real script does, and records whatever
// the gateway sends that the protocol does not allow.
package maixcam

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"
	"unicode/utf8"
)

// The wait before another attempt to connect doubles from the first to the second.
const firstPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond

// Options describe a device.
type Options struct {
	// ID and Token go in the hello. Without an ID the device knows only the bare protocol:
	// it sends no hello, ids or heartbeats, and no newlines between its frames.
	ID, Token string
	Dial      func(context.Context) (net.Conn, error)
	// Changed, if set, is called after each change to what the device reports.
	Changed func()
}

// A Detection is one box in one picture.
type Detection struct {
	Label    string
	Score    float64
	Snapshot []byte
}

// A Command is a reply that the device has shown.
type Command struct {
	ID, Message string
	At          time.Time
}

// A Device is a camera that keeps itself connected until it is closed.
type Device struct {
	options Options
	stop    func()
	boot    string // makes its ids unlike those of any other

	mu         sync.Mutex
	conn       net.Conn      // nil between connections
	connected  bool          // and welcomed, if it said hello
	queue      []frame       // to be written on conn
	wake       chan struct{} // of conn's writer
	count      int
	latest     frame
	unacked    []frame
	loseAck    bool
	commands   []Command
	shown      map[string]bool // by id
	errors     []string
	violations []string
}

type frame map[string]any

// Start turns a device on.
func Start(options Options) *Device {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	d := &Device{options: options, boot: rand.Text()[:8], shown: map[string]bool{}, stop: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
			if d.session(ctx) {
				pause = firstPause
			}
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	}()
	return d
}

// Close turns the device off.
func (d *Device) Close() { d.stop() }

func (d *Device) bare() bool { return d.options.ID == "" }

// change runs f under the lock, and then lets the writer and the observer look.
func (d *Device) change(f func()) {
	d.mu.Lock()
	f()
	select {
	case d.wake <- struct{}{}:
	default:
	}
	d.mu.Unlock()
	if d.options.Changed != nil {
		d.options.Changed()
	}
}

// session runs one connection, and reports whether the gateway took it.
func (d *Device) session(ctx context.Context) (taken bool) {
	conn, err := d.options.Dial(ctx)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	wake := make(chan struct{}, 1)
	d.change(func() {
		d.conn, d.wake, d.connected, d.queue = conn, wake, d.bare(), nil
		if !d.bare() {
			d.queue = []frame{{"type": "hello", "device_id": d.options.ID, "token": d.options.Token, "acks": true}}
		}
	})
	var writer sync.WaitGroup
	writer.Go(func() { d.write(ctx, conn, wake) })
	for lines := bufio.NewReader(conn); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		d.change(func() { d.take(line) })
	}
	cancel()
	writer.Wait()
	d.change(func() { taken, d.connected, d.conn = d.connected, false, nil })
	return taken
}

func (d *Device) write(ctx context.Context, conn net.Conn, wake <-chan struct{}) {
	heartbeats := time.NewTicker(15 * time.Second)
	defer heartbeats.Stop()
	for {
		var frames []frame
		select {
		case <-ctx.Done():
			return
		case <-heartbeats.C:
			if !d.bare() {
				frames = []frame{{"type": "heartbeat"}}
			}
		case <-wake:
			d.mu.Lock()
			frames, d.queue = d.queue, nil
			d.mu.Unlock()
		}
		for _, f := range frames {
			data, _ := json.Marshal(f)
			if !d.bare() {
				data = append(data, '\n')
			}
			if _, err := conn.Write(data); err != nil {
				return // the reader fails too
			}
		}
	}
}

// take handles a line from the gateway.
func (d *Device) take(line []byte) {
	var f struct {
		Type, ID, Message string
		Timestamp         *float64
		ChatID            string `json:"chat_id"`
	}
	var compact bytes.Buffer
	violation := func(what string) { d.violations = append(d.violations, fmt.Sprintf("%s: %q", what, line)) }
	switch {
	case json.Compact(&compact, line) != nil || compact.Len() != len(line)-1 || !utf8.Valid(line) || json.Unmarshal(line, &f) != nil:
		violation("not one compact JSON object in UTF-8")
	case f.Type == "error":
		d.errors = append(d.errors, f.Message)
	case f.Type == "welcome" && !d.connected:
		d.connected, d.queue = true, append(d.queue, d.unacked...)
	case !d.connected:
		violation("a frame before the welcome")
	case f.Type == "command" && (f.Message == "" || f.Timestamp == nil || f.ChatID != cmp.Or(d.options.ID, "default")):
		violation("a command that is incomplete, or for another device")
	case f.Type == "command":
		d.show(Command{ID: f.ID, Message: f.Message, At: time.Now()})
	case d.bare():
		violation("a frame that the bare protocol lacks")
	case f.Type == "ack":
		d.unacked = slices.DeleteFunc(d.unacked, func(sent frame) bool { return sent["id"] == f.ID })
	case f.Type != "heartbeat":
		violation("an unknown frame")
	}
}

func (d *Device) show(c Command) {
	identified := c.ID != "" && !d.bare()
	if !identified || !d.shown[c.ID] {
		d.commands, d.shown[c.ID] = append(d.commands, c), true
	}
	switch {
	case d.loseAck:
		d.loseAck = false
		d.conn.Close()
	case identified:
		d.queue = append(d.queue, frame{"type": "ack", "id": c.ID})
	}
}

// Detect sends a detection. Unless the device is bare, it is sent again on each connection until it is acknowledged.
func (d *Device) Detect(seen Detection) {
	f := frame{"type": "person_detected", "timestamp": 12.5, "tips": "", "data": frame{
		"class_name": seen.Label, "class_id": 0, "score": seen.Score, "x": 120, "y": 60, "w": 80, "h": 180,
	}}
	if seen.Snapshot != nil {
		f["snapshot"] = seen.Snapshot
	}
	d.change(func() {
		if d.count++; !d.bare() {
			f["id"] = fmt.Sprint(d.boot, "-", d.count)
		}
		d.latest = f
		d.send(f)
	})
}

// Repeat sends the latest detection again, as if its acknowledgement had been lost.
func (d *Device) Repeat() { d.change(func() { d.send(d.latest) }) }

func (d *Device) send(f frame) {
	if !d.bare() {
		d.unacked = append(d.unacked, f)
	}
	if d.connected {
		d.queue = append(d.queue, f)
	}
}

// Disconnect breaks the connection, after which the device makes another.
func (d *Device) Disconnect() {
	d.change(func() {
		if d.conn != nil {
			d.conn.Close()
		}
	})
}

// UseToken reconnects with another token.
func (d *Device) UseToken(token string) {
	d.change(func() { d.options.Token = token })
	d.Disconnect()
}

// LoseAck makes the device show the next command, and break the connection instead of acknowledging it.
func (d *Device) LoseAck() { d.change(func() { d.loseAck = true }) }

// A Status is all that a device reports.
type Status struct {
	Connected      bool
	Unacknowledged int
	Commands       []Command
	// Errors are the messages of the gateway's error frames.
	Errors     []string
	Violations []string
}

// Status returns the device's state now. Its lists are shared, and must not be changed.
func (d *Device) Status() Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	return Status{d.connected, len(d.unacked), slices.Clip(d.commands), slices.Clip(d.errors), slices.Clip(d.violations)}
}
