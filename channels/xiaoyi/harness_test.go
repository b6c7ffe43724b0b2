package xiaoyi

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
	emulator "github.com/clawgate/clawgate/internal/emulator/xiaoyi"
)

const baseURL = "http://127.0.0.1"

var (
	adasChat = bus.Place{Chat: "ada", Direct: true}
	pushing  = Config{APIID: emulator.APIID}
	twoLinks = Config{URLs: []string{"ws://127.0.0.1:1" + emulator.LinkPath, "ws://127.0.0.1:2" + emulator.LinkPath}}
)

// complete fills in the emulator's credentials.
func complete(cfg Config) Config {
	cfg.AK, cfg.SK, cfg.AgentID, cfg.BaseURL = emulator.AK, cmp.Or(cfg.SK, emulator.SK), emulator.AgentID, cmp.Or(cfg.BaseURL, baseURL)
	return cfg
}

// A stage joins a channel to the emulator over in-memory pipes, on synctest's clock.
type stage struct {
	*emulator.Server
	t       *testing.T
	config  Config
	channel *Channel
	host    channeltest.Host
	ada     *emulator.Session
	web     *pipe.Server
	// handler serves the channel, and sink takes its events. A test may replace either while the channel is at rest.
	handler http.Handler
	sink    channels.Sink
	stop    func()
}

// onStage runs test with a channel that is not yet receiving, and fails it on any breach of the protocol.
func onStage(t *testing.T, cfg Config, test func(*testing.T, *stage)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server := new(emulator.Server)
		s := &stage{Server: server, t: t, config: complete(cfg), ada: server.Session("ada"), handler: server, stop: func() {}}
		s.sink = &s.host
		s.web = pipe.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }))
		t.Cleanup(s.web.Close)
		test(t, s)
		synctest.Wait()
		if violations := s.Violations(); len(violations) > 0 {
			t.Errorf("broke the protocol: %q", violations)
		}
	})
}

// withSink is a channel that runs on a sink of its own.
type withSink struct {
	*Channel
	sink channels.Sink
}

func (w withSink) Run(ctx context.Context, _ channels.Sink) error { return w.Channel.Run(ctx, w.sink) }

// start runs a new channel in place of the last, as a restart does, and returns once it is at rest.
func (s *stage) start() {
	s.stop()
	synctest.Wait()
	var err error
	if s.channel, err = New(s.config, s.host.Env(s.t)); err != nil {
		s.t.Fatal(err)
	}
	s.channel.client.Transport.(*http.Transport).DialContext = s.web.Dial
	s.stop = s.host.Run(s.t, withSink{s.channel, s.sink})
	synctest.Wait()
}

// say has Ada write, and lets a moment pass on either side.
func (s *stage) say(text string) {
	time.Sleep(time.Second)
	s.ada.Say(text)
	time.Sleep(time.Second)
	synctest.Wait()
}

func partial(text string) channels.Part {
	return channels.Part{Text: markup.Text{Plain: text}, Key: rand.Text()[:24], Queued: time.Now()}
}

func resting(text string) channels.Part {
	part := partial(text)
	part.Resting = true
	return part
}

func (s *stage) try(part channels.Part) error {
	_, err := s.channel.Send(s.t.Context(), adasChat, part)
	return err
}

func (s *stage) send(part channels.Part) {
	s.t.Helper()
	if err := s.try(part); err != nil {
		s.t.Fatal(err)
	}
}

// wantStored checks each event, as "chat: text".
func (s *stage) wantStored(want ...string) {
	s.t.Helper()
	synctest.Wait()
	var got []string
	for _, event := range s.host.Events() {
		got = append(got, event.Place.Chat+": "+event.Message.Text)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("stored %q, want %q", got, want)
	}
}

// wantScreen checks each of Ada's tasks, as "state[text]" with a full stop if it is closed, and then each push.
func (s *stage) wantScreen(want ...string) {
	s.t.Helper()
	synctest.Wait()
	shown, pushes := map[string]string{}, []string{}
	for _, text := range s.ada.Texts() {
		if shown[text.Task] += text.Markdown; text.Task == "" {
			pushes = append(pushes, "push["+text.Markdown+"]")
		}
	}
	var got []string
	for _, task := range s.ada.Tasks() {
		got = append(got, fmt.Sprintf("%s[%s]%s", task.State, strings.TrimSpace(shown[task.ID]), map[bool]string{true: "."}[task.Closed]))
	}
	if got = append(got, pushes...); !slices.Equal(got, want) {
		s.t.Fatalf("the screen shows %q, want %q", got, want)
	}
}

func (s *stage) wantUp() {
	s.t.Helper()
	if synctest.Wait(); !s.host.Up() {
		s.t.Fatalf("the channel is down: %v", s.host.Reports())
	}
}

func (s *stage) wantDown(words string) {
	s.t.Helper()
	synctest.Wait()
	if reports := s.host.Reports(); len(reports) == 0 || !strings.Contains(fmt.Sprint(reports[len(reports)-1]), words) {
		s.t.Fatalf("the reports are %v, want the last to say %q", reports, words)
	}
}

func wantFailure(t *testing.T, err error, want channels.Failure, words string) {
	t.Helper()
	got := channels.Transient
	if failed, ok := errors.AsType[*channels.SendError](err); ok {
		got = failed.Failure
	}
	if err == nil || got != want || !strings.Contains(err.Error(), words) {
		t.Fatalf("got failure %d (%v), want %d that says %q", got, err, want, words)
	}
}
