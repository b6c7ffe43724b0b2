// Package driver runs the Telegram emulator for the suite that all adapters
// share. It stands apart because the demo links the emulator into the product.
package driver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// What the suite's small numbers are added to.
const (
	firstUser  = 5_000_000_000
	firstGroup = 1_002_000_000_000 // negated, it starts with a supergroup's -100
	firstTopic = 100
)

var (
	anySend  = telegram.On{Method: telegram.AnySend}
	nextSend = telegram.On{Method: telegram.AnySend, Times: 1}
)

type driver struct {
	server *telegram.Server
	web    *httptest.Server
	latest atomic.Pointer[telegram.Update]
}

// NewDriver returns a driver for a gateway that polls.
func NewDriver() platform.Driver { return start() }

func start() *driver {
	server := telegram.New(telegram.Options{})
	return &driver{server: server, web: httptest.NewServer(server)}
}

func (*driver) Name() string      { return "telegram" }
func (*driver) WebhooksAt(string) {}

func (d *driver) Settings() map[string]any {
	return map[string]any{"token": telegram.Token, "base_url": d.web.URL}
}

func (*driver) Secrets() []string {
	_, key, _ := strings.Cut(telegram.Token, ":")
	return []string{telegram.Token, key}
}

func (*driver) Traits() platform.Traits {
	return platform.Traits{
		Groups: true, Buttons: true, Edits: true, FilesIn: true, FilesOut: true,
		KeepsMessages: true, KeepsPresses: true, RateLimits: true,
	}
}

func user(person int) telegram.User {
	return telegram.User{ID: firstUser + int64(person), Name: fmt.Sprint("Person ", person)}
}

func (*driver) UserID(person int) string { return strconv.FormatInt(user(person).ID, 10) }

func (d *driver) Direct(person int) platform.Seat {
	return seat{d, d.server.Direct(user(person)), user(person).ID}
}

func (d *driver) Group(group, thread, person int) platform.Seat {
	chat, topic := -firstGroup-int64(group), int64(0)
	if thread != 0 {
		topic = firstTopic + int64(thread)
	}
	return seat{d, d.server.Topic(chat, topic, user(person)), chat}
}

func (d *driver) Connected() bool             { return d.server.OpenPolls() > 0 }
func (d *driver) HangUp()                     { platform.HangUp(d.web.Config) }
func (d *driver) Disconnect()                 { d.web.CloseClientConnections() }
func (d *driver) Throttle(wait time.Duration) { d.server.Inject(nextSend, telegram.Throttle(wait)) }
func (d *driver) LoseAnswer()                 { d.server.Inject(nextSend, telegram.Drop()) }
func (d *driver) Lenient()                    { d.server.LiftRateLimits() }
func (d *driver) Changed() <-chan struct{}    { return d.server.Changed() }

func (d *driver) Redeliver() {
	if update := d.latest.Load(); update != nil {
		d.server.Redeliver(*update)
	}
}

func (d *driver) Outage() (end func()) {
	return d.server.Inject(anySend, telegram.Page(http.StatusBadGateway))
}

func (d *driver) RefuseCredentials() (end func()) {
	defer d.Disconnect() // or a poll that is already waiting would still be answered
	return d.server.Inject(telegram.On{}, telegram.Fail(http.StatusUnauthorized, "Unauthorized"))
}

// blameless are the refusals that a correct bot meets too: after a restart, on
// repeating what it cannot know to be done, or from a chat that it has yet to try.
var blameless = []string{
	"terminated by other getUpdates", "setWebhook: Too Many Requests", "query is too old", "not modified", "to delete not found", "Forbidden",
}

func (d *driver) Violations() (found []string) {
	for _, call := range d.server.Calls() {
		refusal := call.Method + ": " + call.Refusal
		if call.Refusal != "" && !slices.ContainsFunc(blameless, func(words string) bool { return strings.Contains(refusal, words) }) {
			found = append(found, refusal)
		}
	}
	return found
}

func (d *driver) Close() {
	d.web.Config.Close() // ends the polls, for which the next call would wait
	d.web.Close()
}
