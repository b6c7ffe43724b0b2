package telegram

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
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
// which lets a test run on synctest's clock. It is also the channel's sink and log.
type stage struct {
	*emulator.Server
	t       *testing.T
	channel *Channel
	ada     emulator.Seat
	// handler serves the channel. A test may replace it before the first call.
	handler http.Handler
	web     *pipe.Server

	mu       sync.Mutex
	events   []bus.Inbound
	story    []string // the texts and moves that were stored, in order
	reports  []error
	logged   strings.Builder
	storeErr error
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
		with.BaseURL = "http://127.0.0.1/"
		if with.Token == "" {
			with.Token = emulator.Token
		}
		log := slog.New(slog.NewTextHandler(s, &slog.HandlerOptions{Level: slog.LevelDebug}))
		var err error
		if s.channel, err = New(with.Config, channels.Env{Commands: []bus.CommandInfo{{Name: "stop", Help: "Stop the turn"}}, Log: log}); err != nil {
			t.Fatal(err)
		}

		s.web = pipe.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }))
		t.Cleanup(s.web.Close)
		s.channel.api.client.Transport.(*http.Transport).DialContext = s.web.Dial
		test(t, s)
	})
}

// run starts receiving, and returns once the channel is at rest.
func (s *stage) run() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan error)
	go func() { done <- s.channel.Run(ctx, s) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			s.t.Error(err)
		}
		synctest.Wait()
	})
	s.t.Cleanup(stop)
	synctest.Wait()
	return stop
}

func (s *stage) Receive(_ context.Context, events []bus.Inbound) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.storeErr == nil {
		s.events = append(s.events, events...)
		for _, event := range events {
			s.story = append(s.story, event.Message.Text+event.Press)
		}
	}
	return s.storeErr
}

func (s *stage) Move(from, to string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.story = append(s.story, from+" is now "+to)
	return nil
}

func (s *stage) Report(problem error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reports = append(s.reports, problem)
}

func (s *stage) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logged.Write(line)
}

// settled runs f under the stage's lock, once the channel is at rest.
func (s *stage) settled(f func()) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *stage) log() (logged string) {
	s.settled(func() { logged = s.logged.String() })
	return logged
}

func (s *stage) received() (events []bus.Inbound) {
	s.settled(func() { events = slices.Clone(s.events) })
	return events
}

func (s *stage) wantStory(want ...string) {
	s.t.Helper()
	var got []string
	s.settled(func() { got = slices.Clone(s.story) })
	if !slices.Equal(got, want) {
		s.t.Fatalf("stored %q, want %q", got, want)
	}
}

// wantStatus checks the last report: "up", or words of the problem.
func (s *stage) wantStatus(want string) {
	s.t.Helper()
	got := "no report"
	s.settled(func() {
		for _, problem := range s.reports {
			if got = "up"; problem != nil {
				got = problem.Error()
			}
		}
	})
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
