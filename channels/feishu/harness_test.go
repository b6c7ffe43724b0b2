package feishu

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/feishu"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

var (
	annsChat = bus.Place{Chat: "ou_person1", Direct: true}
	theGroup = bus.Place{Chat: "oc_group1"}
)

// TestMain fixes the seed of the properties. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A rig is a channel between the emulator and a stand-in for the gateway. When
// the test ends, it checks that nothing was done wrong and that no secret got out.
type rig struct {
	*Channel
	t       testing.TB
	server  *emulator.Server
	host    *channeltest.Host
	cfg     Config
	ann     *emulator.Seat // person 1, in their direct chat
	inGroup *emulator.Seat // the same, in group 1
	stop    func()
	parts   int
	errs    []error
}

func newRig(t testing.TB, options emulator.Options) *rig {
	r := &rig{t: t, server: emulator.New(options), host: &channeltest.Host{}}
	t.Cleanup(func() {
		r.server.Close()
		if violations := r.server.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
		said := fmt.Sprint(r.host.Log(), r.host.Reports(), r.errs, r.host.Events())
		for _, secret := range r.server.Secrets() {
			if strings.Contains(said, secret) {
				t.Errorf("%s got out: %s", secret, said)
			}
		}
	})
	r.server.Lenient()
	r.ann, r.inGroup = r.server.Seat(0, 0, 1), r.server.Seat(1, 0, 1)
	must(t, json.Unmarshal([]byte(encode(r.server.Settings())), &r.cfg))
	r.rebuild()
	return r
}

// parallel returns a rig on the long connection, which is not yet running.
func parallel(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, emulator.Options{})
}

// inBothModes runs a test on the long connection and on the webhook.
func inBothModes(t *testing.T, options emulator.Options, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, hooked := range map[string]bool{"socket": false, "webhook": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := options
			options.Webhook = hooked
			test(t, newRig(t, options))
		})
	}
}

// rebuild replaces the channel, as a restart does.
func (r *rig) rebuild() {
	var err error
	r.Channel, err = New(r.cfg, r.host.Env(r.t))
	must(r.t, err)
}

func (r *rig) launch() {
	r.rebuild()
	r.host.Report(errors.New("not started"))
	if handler := r.Webhook(r.host); handler != nil {
		listener := httptest.NewServer(handler)
		r.t.Cleanup(listener.Close)
		r.server.WebhooksAt(listener.URL)
	}
	r.stop = r.host.Run(r.t, r.Channel)
}

func (r *rig) start() *rig {
	r.launch()
	r.until("the channel is up", func() bool { return r.host.Up() && r.server.Connected() })
	return r
}

func (r *rig) halt() {
	r.stop()
	r.until("the channel has gone", func() bool { return !r.server.Connected() })
}

func (r *rig) until(what string, holds func() bool) {
	r.t.Helper()
	channeltest.Until(r.t, what, holds)
}

// acks waits for that many offers of events to have ended.
func (r *rig) acks(count int) []bool {
	r.t.Helper()
	r.until("the events are answered", func() bool { return len(r.server.Acks()) >= count })
	return r.server.Acks()
}

// hear returns what a message becomes.
func (r *rig) hear(from *emulator.Seat, d emulator.Draft) bus.Inbound {
	r.t.Helper()
	id, i := from.Send(d), -1
	r.until("the message is stored", func() bool {
		i = slices.IndexFunc(r.host.Events(), func(e bus.Inbound) bool { return e.Key == id })
		return i >= 0
	})
	return r.host.Events()[i]
}

// texts waits for that many events.
func (r *rig) texts(count int) (texts []string) {
	r.t.Helper()
	r.until("the messages are stored", func() bool { return len(r.host.Events()) >= count })
	for _, e := range r.host.Events() {
		texts = append(texts, e.Message.Text)
	}
	return texts
}

func (r *rig) part(markdown string) channels.Part {
	r.parts++
	return channels.Part{Text: markup.Render(markdown), Key: fmt.Sprintf("%024d", r.parts)}
}

func (r *rig) send(to bus.Place, part channels.Part) bus.MessageID {
	r.t.Helper()
	id, err := r.Send(r.t.Context(), to, part)
	must(r.t, err)
	return id
}

func (r *rig) failure(err error) *channels.SendError {
	r.t.Helper()
	if r.errs = append(r.errs, err); err == nil {
		r.t.Fatal("it did not fail")
	}
	failed, _ := errors.AsType[*channels.SendError](err)
	return cmp.Or(failed, &channels.SendError{Err: err})
}

func (r *rig) problem(words string) {
	r.t.Helper()
	r.until("the channel reports "+words, func() bool { return strings.Contains(fmt.Sprint(r.host.Reports()), words) })
}

func only(t testing.TB, seat *emulator.Seat) platform.Message {
	t.Helper()
	shown := seat.Messages()
	if len(shown) != 1 {
		t.Fatalf("the chat shows %+v, want one message", shown)
	}
	return shown[0]
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		t.Errorf("got  %s\nwant %s", g, w)
	}
}
