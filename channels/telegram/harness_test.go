package telegram

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/channeltest"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
	emulator "github.com/clawgate/clawgate/internal/emulator/telegram"
)

const (
	groupID = -1001
	forumID = -1002
)

var (
	ada      = emulator.User{ID: 1, Name: "Ada"}
	grace    = emulator.User{ID: 2, Name: "Grace"}
	adasChat = bus.Place{Chat: "1", Direct: true}
	hello    = channels.Part{Text: markup.Text{Plain: "hello"}}
)

// A stage joins a channel to the emulator by real HTTP over in-memory pipes,
// which lets a test run on synctest's clock.
type stage struct {
	*emulator.Server
	t       *testing.T
	channel *Channel
	host    channeltest.Host
	ada     emulator.Seat
	// handler serves the channel. A test may replace it before the first call.
	handler http.Handler
	web     *pipe.Server
}

type setup struct {
	Config
	emulator.Options
}

// onStage runs test with a channel that is not yet receiving.
func onStage(t *testing.T, with setup, test func(*testing.T, *stage)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server := emulator.New(with.Options)
		s := &stage{Server: server, t: t, ada: server.Direct(ada), handler: server}
		s.web = pipe.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }))
		t.Cleanup(s.web.Close)
		s.configure(with.Config)
		test(t, s)
	})
}

// configure replaces the channel, as a restart with these settings does.
func (s *stage) configure(cfg Config) {
	cfg.BaseURL, cfg.Token = "http://127.0.0.1/", cmp.Or(cfg.Token, emulator.Token)
	var err error
	if s.channel, err = New(cfg, s.host.Env(s.t)); err != nil {
		s.t.Fatal(err)
	}
	s.channel.api.client.Transport.(*http.Transport).DialContext = s.web.Dial
}

// run starts receiving, and returns once the channel is at rest.
func (s *stage) run() (stop func()) {
	stopRun := s.host.Run(s.t, s.channel)
	synctest.Wait()
	return func() {
		stopRun()
		synctest.Wait()
	}
}

func (s *stage) log() string {
	synctest.Wait()
	return s.host.Log()
}

func (s *stage) received() []bus.Inbound {
	synctest.Wait()
	return s.host.Events()
}

// wantStory checks the texts and presses that were stored.
func (s *stage) wantStory(want ...string) {
	s.t.Helper()
	var got []string
	for _, event := range s.received() {
		got = append(got, event.Message.Text+event.Press)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("stored %q, want %q", got, want)
	}
}

// wantStatus checks the last report: "up", or words of the problem.
func (s *stage) wantStatus(want string) {
	s.t.Helper()
	got := "no report"
	synctest.Wait()
	for _, problem := range s.host.Reports() {
		if got = "up"; problem != nil {
			got = problem.Error()
		}
	}
	if got != want && (want == "up" || !strings.Contains(got, want)) {
		s.t.Fatalf("the channel's status is %q, want %q", got, want)
	}
}

func (s *stage) send(to bus.Place, part channels.Part) bus.MessageID {
	s.t.Helper()
	id, err := s.channel.Send(s.t.Context(), to, part)
	if err != nil {
		s.t.Fatal(err)
	}
	return id
}

func wantFailure(t *testing.T, err error, want channels.Failure, words string) channels.SendError {
	t.Helper()
	failed, ok := errors.AsType[*channels.SendError](err)
	if !ok || failed.Failure != want || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %#v (%v), want failure %d that says %q", failed, err, want, words)
	}
	return *failed
}
