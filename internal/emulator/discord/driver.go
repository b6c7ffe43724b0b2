package discord

import (
	"net/http/httptest"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

type driver struct {
	*Server
	web *httptest.Server
}

// NewDriver starts a server on loopback. Groups are text channels of one Discord
// server, and their threads are public.
func NewDriver() platform.Driver {
	s := New()
	return driver{s, httptest.NewServer(s)}
}

func (driver) Name() string               { return "discord" }
func (d driver) Settings() map[string]any { return object{"token": Token, "base_url": d.web.URL} }
func (driver) WebhooksAt(string)          {}
func (driver) UserID(person int) string   { return UserID(person) }

func (driver) Traits() platform.Traits {
	return platform.Traits{Groups: true, Buttons: true, Edits: true, FilesIn: true, FilesOut: true, KeepsMessages: true, Idempotent: true, RateLimits: true}
}

func (d driver) Direct(person int) platform.Seat { return d.DirectSeat(person) }

func (d driver) Group(group, thread, person int) platform.Seat {
	seat := d.ChannelSeat(Text, group, person)
	if thread != 0 {
		return seat.Thread(PublicThread, thread)
	}
	return seat
}

func (d driver) HangUp()  { platform.HangUp(d.web.Config) }
func (d driver) Lenient() { d.Set(func(c *Conditions) { c.Lenient = true }) }

func (d driver) Outage() (end func()) {
	d.Set(func(c *Conditions) { c.Outage = CreateMessage })
	return func() { d.Set(func(c *Conditions) { c.Outage = "" }) }
}

func (d driver) RefuseCredentials() (end func()) {
	d.Set(func(c *Conditions) { c.BadToken = true })
	d.CloseWith(4004)
	return func() { d.Set(func(c *Conditions) { c.BadToken = false }) }
}

func (d driver) Close() {
	d.Disconnect()
	d.web.CloseClientConnections()
	d.web.Close()
}
