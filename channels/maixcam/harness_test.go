package maixcam

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/maixcam"
)

const (
	doorToken, yardToken = "door-0123456789abcdef", "yard-0123456789abcdef"
	doorHello            = `{"type":"hello","device_id":"door","token":"` + doorToken + `"}`
	jpeg                 = "\xff\xd8\xff\xe0 a picture \xff\xd9"
)

func twoCameras() Config {
	return Config{Devices: map[string]string{"door": doorToken, "yard": yardToken}, Owner: "telegram:1"}
}

// A site is a channel in fake time, whose port is in memory.
type site struct {
	*channeltest.Host
	*Channel
	t     *testing.T
	env   channels.Env
	calls chan net.Conn
	stop  func()
}

// onSite runs a story after changing the settings, and then makes the checks that hold for all.
func onSite(t *testing.T, change func(*Config), story func(*site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cfg := twoCameras()
		if change != nil {
			change(&cfg)
		}
		s := &site{Host: &channeltest.Host{}, t: t, calls: make(chan net.Conn)}
		s.env = s.Env(t)
		s.start(cfg)
		story(s)
		if said := fmt.Sprint(s.Log(), s.Reports(), s.Events()); strings.Contains(said, "0123456789abcdef") {
			t.Errorf("a token shows in %s", said)
		}
	})
}

func (s *site) start(cfg Config) {
	var err error
	if s.Channel, err = New(cfg, s.env); err != nil {
		s.t.Fatal(err)
	}
	s.listen = func(string, string) (net.Listener, error) { return newPort(s.calls), nil }
	s.stop = s.Host.Run(s.t, s.Channel)
	synctest.Wait()
}

// restart keeps only what is stored.
func (s *site) restart(downFor time.Duration) {
	s.stop()
	time.Sleep(downFor)
	s.start(s.config)
}

func (s *site) dial(ctx context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case s.calls <- far:
		return near, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// camera turns on an emulated device, which is bare if id is empty.
func (s *site) camera(id string) *emulator.Device {
	device := emulator.Start(emulator.Options{ID: id, Token: s.config.Devices[id], Dial: s.dial})
	s.t.Cleanup(func() {
		device.Close()
		if violations := device.Status().Violations; len(violations) > 0 {
			s.t.Errorf("the gateway broke the protocol: %q", violations)
		}
	})
	synctest.Wait()
	return device
}

func see(device *emulator.Device, label string) {
	device.Detect(emulator.Detection{Label: label, Score: 0.87})
	synctest.Wait()
}

// stay shows a person to a device once a second.
func stay(device *emulator.Device, d time.Duration) {
	for range d / time.Second {
		see(device, "person")
		time.Sleep(time.Second)
	}
}

// news returns the start of each event, such as `door: "person" appeared`.
func (s *site) news() (all []string) {
	synctest.Wait()
	for _, event := range s.Events() {
		text := strings.TrimPrefix(event.Message.Text, "Camera ")
		all = append(all, text[:strings.IndexAny(text, ",.")])
	}
	return all
}

func (s *site) expect(want ...string) {
	s.t.Helper()
	if got := s.news(); !slices.Equal(got, want) {
		s.t.Fatalf("events:\n got %q\nwant %q", got, want)
	}
}

func (s *site) expectLog(want string) {
	s.t.Helper()
	if synctest.Wait(); !strings.Contains(s.Log(), want) {
		s.t.Errorf("the log lacks %q:\n%s", want, s.Log())
	}
}

func (s *site) reply(device, key, text string) error {
	_, err := s.Send(s.t.Context(), bus.Place{Chat: device}, channels.Part{Text: markup.Text{Plain: text}, Key: key, Queued: time.Now()})
	synctest.Wait()
	return err
}

// A peer is a connection on which a test writes bytes itself.
type peer struct {
	net.Conn
	t     *testing.T
	lines *bufio.Reader
}

// connect opens a connection and writes on it.
func (s *site) connect(first string) peer {
	conn, _ := s.dial(context.Background())
	s.t.Cleanup(func() { conn.Close() })
	p := peer{conn, s.t, bufio.NewReader(conn)}
	if first != "" {
		p.say(first)
	}
	synctest.Wait()
	return p
}

func (s *site) greet() peer {
	s.t.Helper()
	p := s.connect(doorHello)
	p.expect("welcome", "")
	return p
}

// say does not wait, since the gateway may stop reading.
func (p peer) say(data string) {
	go func() { _, _ = io.WriteString(p, data) }()
	synctest.Wait()
}

func (p peer) expect(kind, words string) outFrame {
	p.t.Helper()
	var f outFrame
	line, err := p.lines.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &f) != nil || f.Type != kind || !strings.Contains(string(line), words) {
		p.t.Fatalf("got %q, %v; want a frame of type %s with %q", line, err, kind, words)
	}
	synctest.Wait()
	return f
}

func (p peer) expectEnd() {
	p.t.Helper()
	_ = p.SetReadDeadline(time.Now().Add(time.Millisecond))
	if line, err := p.lines.ReadBytes('\n'); err != io.EOF {
		p.t.Fatalf("got %q, %v; want the connection's end", line, err)
	}
}

type port struct {
	calls  <-chan net.Conn
	closed <-chan struct{}
	close  func()
}

func newPort(calls <-chan net.Conn) port {
	closed := make(chan struct{})
	return port{calls, closed, sync.OnceFunc(func() { close(closed) })}
}

func (p port) Accept() (net.Conn, error) {
	select {
	case conn := <-p.calls:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p port) Close() error { p.close(); return nil }
func (port) Addr() net.Addr { return &net.TCPAddr{} }
