package discord

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
)

const mention = "<@" + emulator.BotID + ">"

// A world is the emulator and one gateway's durable state, in fake time.
type world struct {
	*testing.T
	*emulator.Server
	web    *pipe.Server
	host   *channeltest.Host
	config Config
	listed []string
	env    channels.Env
	bot    *Channel
	stop   func()
}

// simulate runs a test, and fails it for any violation, or any secret in a log or a report.
func simulate(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // fake time begins before Discord's ids do
		w := &world{T: t, Server: emulator.New(), host: new(channeltest.Host), stop: func() {}}
		w.web, w.env = pipe.Serve(w.Server), w.host.Env(t)
		w.env.Listed = func() []string { return w.listed }
		w.config = Config{Token: emulator.Token, BaseURL: "http://127.0.0.1"}
		w.build()
		defer func() {
			w.stop()
			w.Disconnect()
			w.web.Close()
		}()
		test(w)
		for _, violation := range w.Violations() {
			t.Error(violation)
		}
		for _, secret := range w.Secrets() {
			if strings.Contains(w.host.Log()+w.problems(), secret) {
				t.Errorf("a secret was told:\n%s%s", w.host.Log(), w.problems())
			}
		}
	})
}

// build makes a channel that remembers nothing but the notebook.
func (w *world) build() {
	var err error
	if w.bot, err = New(w.config, w.env); err != nil {
		w.Fatal(err)
	}
	transport := w.bot.api.client.Transport.(*http.Transport)
	transport.DialContext, transport.Proxy = w.web.Dial, http.ProxyURL(nil)
}

// launch runs a new channel until it has nothing to do but wait.
func (w *world) launch() {
	w.build()
	w.stop = w.host.Run(w.T, w.bot)
	synctest.Wait()
}

// start is launch, and waits until the channel is up and has settled.
func (w *world) start() {
	w.Helper()
	w.launch()
	w.wait(10 * time.Second)
	if !w.host.Up() {
		w.Fatalf("the channel is down: %s", w.problems())
	}
}

// kill stops the channel without letting it store anything more.
func (w *world) kill() {
	w.host.FailStorage(errDisk)
	w.stop()
	w.host.FailStorage(nil)
	synctest.Wait()
}

// away stops the channel, runs meanwhile, and starts again once the session has expired.
func (w *world) away(meanwhile func()) {
	w.Helper()
	w.kill()
	w.wait(time.Minute)
	meanwhile()
	w.wait(10 * time.Minute)
	w.start()
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) events() []bus.Inbound {
	synctest.Wait()
	return w.host.Events()
}

// last returns the latest event.
func (w *world) last() bus.Inbound {
	w.Helper()
	events := w.events()
	if len(events) == 0 {
		w.Fatalf("nothing was received: %s%s", w.host.Log(), w.problems())
	}
	return events[len(events)-1]
}

func (w *world) texts() (texts []string) {
	for _, event := range w.events() {
		texts = append(texts, event.Message.Text)
	}
	return texts
}

func (w *world) wantTexts(want ...string) {
	w.Helper()
	if got := w.texts(); !slices.Equal(got, want) {
		w.Errorf("received %q, want %q\n%s%s", got, want, w.host.Log(), w.problems())
	}
}

func (w *world) count(route string) int {
	synctest.Wait()
	return len(slices.DeleteFunc(w.Calls(), func(call string) bool { return call != route }))
}

func (w *world) wantCalls(route string, want int) {
	w.Helper()
	if got := w.count(route); got != want {
		w.Errorf("%s was called %d times, want %d", route, got, want)
	}
}

func (w *world) problems() string {
	var b strings.Builder
	for _, problem := range w.host.Reports() {
		if problem != nil {
			b.WriteString(problem.Error() + "\n")
		}
	}
	return b.String()
}

func (w *world) wantDown(because string) {
	w.Helper()
	synctest.Wait()
	if w.host.Up() || !strings.Contains(w.problems(), because) {
		w.Errorf("up is %v, want down because %q; reported:\n%s", w.host.Up(), because, w.problems())
	}
}

func (w *world) wantLog(phrase string) {
	w.Helper()
	if !strings.Contains(w.host.Log(), phrase) {
		w.Errorf("the log lacks %q:\n%s", phrase, w.host.Log())
	}
}
