package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/feishu"
	"github.com/clawgate/clawgate/internal/emulator/maixcam"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	telegram "github.com/clawgate/clawgate/internal/emulator/telegram/driver"
	"github.com/clawgate/clawgate/internal/emulator/xiaoyi"
	"github.com/clawgate/clawgate/internal/text"
)

// An adapter is one way of reaching one platform.
type adapter struct {
	name  string
	start func() (platform.Driver, error)
}

func always(start func() platform.Driver) func() (platform.Driver, error) {
	return func() (platform.Driver, error) { return start(), nil }
}

var adapters = []adapter{
	{"telegram", always(telegram.NewDriver)},
	{"telegram-webhook", always(telegram.NewWebhookDriver)},
	{"feishu", always(feishu.NewDriver)},
	{"feishu-webhook", always(feishu.NewWebhookDriver)},
	{"discord", always(discord.NewDriver)},
	{"xiaoyi", always(xiaoyi.NewDriver)},
	{"maixcam", func() (platform.Driver, error) { return maixcam.NewDriver() }},
}

// On every platform person 1 is an admin, the others up to 29 are members, and this one is neither.
const stranger = 999

// A venue is a platform on which a scene's gateway has a channel.
type venue struct {
	platform.Driver
	t testing.TB
}

// across returns a scene whose gateway has a channel for each named adapter, and no other.
func across(t testing.TB, script func(model.Request) model.Reply, names ...string) (*scene, []venue) {
	t.Helper()
	var venues []venue
	t.Cleanup(func() { // after the scene's, so that the gateway has gone
		for _, v := range venues {
			v.Close()
		}
	})
	s := newScene(t, script)
	s.Config.Channels, s.Config.Webhooks.Listen = config.Channels{}, freeAddress(t)
	for _, name := range names {
		driver, err := adapters[slices.IndexFunc(adapters, func(a adapter) bool { return a.name == name })].start()
		if err != nil {
			t.Fatal(err)
		}
		v := venue{driver, t}
		venues = append(venues, v)
		v.WebhooksAt("http://" + s.Config.Webhooks.Listen)
		s.configure(v, 1)
	}
	t.Cleanup(func() {
		for _, v := range venues {
			v.audit(s)
		}
	})
	return s, venues
}

// configure turns a venue's channel on, with the first so many people as its admins.
func (s *scene) configure(v venue, admins int) {
	settings := v.Settings()
	if !v.ofDevices() {
		var ids []string
		for person := 1; person < 30; person++ {
			ids = append(ids, v.UserID(person))
		}
		settings["admins"], settings["allow_from"] = ids[:admins], ids[admins:]
	}
	written, err := json.Marshal(map[string]any{v.Name(): settings})
	if err == nil {
		err = json.Unmarshal(written, &s.Config.Channels)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// freeAddress picks a port below those that the system hands out, so that it stays free across restarts.
func freeAddress(t testing.TB) string {
	for range 100 {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10_000+rand.IntN(20_000))); err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// open starts the gateway, and waits until it receives everywhere.
func (s *scene) open(venues ...venue) {
	s.t.Helper()
	s.start()
	s.until("every channel is up", func() bool {
		status, err := control.NewClient(s.Dir).Status(s.t.Context())
		return err == nil && !slices.ContainsFunc(status.Channels, func(c control.ChannelStatus) bool { return c.Problem != "" }) &&
			!slices.ContainsFunc(venues, func(v venue) bool { return !v.Connected() })
	})
}

// rest waits until the gateway has done all that it has accepted.
func (s *scene) rest() {
	s.t.Helper()
	s.until("the gateway is at rest", func() bool {
		totals := s.totals()
		return totals.Queued+totals.Running+totals.Pending == 0
	})
}

func (v venue) ofDevices() bool { return v.Name() == config.Cameras }

func (v venue) audit(s *scene) {
	for _, violation := range v.Violations() {
		v.t.Errorf("%s: %s", v.Name(), violation)
	}
	seen := []byte(s.Log())
	for _, request := range s.Model.Requests() {
		seen = append(seen, request.Body...)
	}
	for _, secret := range v.Secrets() {
		if bytes.Contains(seen, []byte(secret)) {
			v.t.Errorf("%s: the log or a prompt holds the secret %q", v.Name(), secret)
		}
	}
}

// wait returns once something holds, or with an error after some time.
func (v venue) wait(ctx context.Context, limit time.Duration, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		changed := v.Changed()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (v venue) await(ctx context.Context, seat platform.Seat, text string) (platform.Message, error) {
	var found []platform.Message
	if v.wait(ctx, patience, func() bool { found = holding(seat, text); return len(found) > 0 }) != nil {
		return platform.Message{}, fmt.Errorf("%s: no message holds %q; the chat ends with %s", v.Name(), text, lastOf(seat))
	}
	return found[0], nil
}

// expect waits for a message that holds some text.
func (v venue) expect(seat platform.Seat, text string) platform.Message {
	v.t.Helper()
	m, err := v.await(v.t.Context(), seat, text)
	if err != nil {
		v.t.Fatal(err)
	}
	return m
}

func holding(seat platform.Seat, text string) []platform.Message {
	return slices.DeleteFunc(seat.Messages(), func(m platform.Message) bool { return !strings.Contains(m.Text+"\n"+m.FileName, text) })
}

func transcript(seat platform.Seat) string {
	var texts []string
	for _, m := range seat.Messages() {
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

func lastOf(seat platform.Seat) string { return text.Tail(transcript(seat), 2000) }
