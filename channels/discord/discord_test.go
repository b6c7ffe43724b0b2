package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/wire"
	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

func TestValidate(t *testing.T) {
	const token = emulator.Token
	for _, test := range []struct {
		key    string
		config Config
	}{
		{"", Config{Token: " Bot " + token + "\n", BaseURL: "https://discord.example/", Access: channels.Access{AllowFrom: []channels.ID{"*", "12"}}}},
		{"token is empty", Config{}},
		{"token is not", Config{Token: "hunter2-a-client-secret"}},
		{"token is not", Config{Token: token + " hunter2"}},
		{"base_url", Config{Token: token, BaseURL: "https://discord.com/api/v10"}},
		{"base_url", Config{Token: token, BaseURL: "https://me:hunter2@discord.example"}},
		{"proxy", Config{Token: token, Proxy: "hunter2"}},
		{"admins", Config{Token: token, Access: channels.Access{Admins: []channels.ID{"hunter2#1234"}}}},
		{"admins", Config{Token: token, Access: channels.Access{Admins: []channels.ID{"*"}}}},
		{"allow_from", Config{Token: token, Access: channels.Access{AllowFrom: []channels.ID{"@hunter2"}}}},
	} {
		err := test.config.Validate()
		if (err == nil) != (test.key == "") || err != nil && (!strings.HasPrefix(err.Error(), test.key) || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%+v: got %v, want %q", test.config, err, test.key)
		}
	}
}

// onLoopback runs a channel against the driver, over real sockets.
func onLoopback(t testing.TB, sink channels.Sink) (platform.Driver, *Channel) {
	driver := emulator.NewDriver()
	t.Cleanup(driver.Close)
	driver.Lenient()
	var config Config
	if err := json.Unmarshal([]byte(wire.JSON(driver.Settings())), &config); err != nil {
		t.Fatal(err)
	}
	host := new(channeltest.Host)
	bot, err := New(config, host.Env(t))
	if err != nil {
		t.Fatal(err)
	}
	host.Run(t, diverted{bot, sink})
	channeltest.Until(t, "it connects", driver.Connected)
	return driver, bot
}

// diverted runs with a sink of its own.
type diverted struct {
	*Channel
	sink channels.Sink
}

func (d diverted) Run(ctx context.Context, _ channels.Sink) error { return d.Channel.Run(ctx, d.sink) }

// A mailbox hands on what it receives.
type mailbox struct {
	channeltest.Host
	events chan bus.Inbound
}

func (m *mailbox) Receive(_ context.Context, events []bus.Inbound) error {
	for _, in := range events {
		m.events <- in
	}
	return nil
}

func TestDriverCarriesAConversation(t *testing.T) {
	box := &mailbox{events: make(chan bus.Inbound, 8)}
	driver, bot := onLoopback(t, box)
	seat := driver.Group(1, 2, 3)
	seat.Say("hello")
	in := <-box.events
	if _, err := bot.Send(t.Context(), in.Place, say("you said "+in.Message.Text)); err != nil {
		t.Fatal(err)
	}
	if shown := seat.Messages(); len(shown) != 1 || shown[0].Text != "you said hello" || len(driver.Violations()) > 0 {
		t.Errorf("shown: %+v; violations: %q", shown, driver.Violations())
	}
}

// BenchmarkMessageAndReply times the adapter and the emulator, without a store.
func BenchmarkMessageAndReply(b *testing.B) {
	for _, words := range []int{2, 150} {
		b.Run(fmt.Sprint(words, " words"), func(b *testing.B) {
			box := &mailbox{events: make(chan bus.Inbound, 8)}
			driver, bot := onLoopback(b, box)
			seat, reply := driver.Direct(1), channels.Part{Text: say(strings.Repeat("**some** text ", words/2)).Text}
			for b.Loop() {
				seat.Say("hello")
				if _, err := bot.Send(b.Context(), (<-box.events).Place, reply); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
