package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
	"github.com/clawgate/clawgate/internal/secret"
)

// A timeline is a client with its real transport, joined to an emulator in memory.
type timeline struct {
	*Client
	start time.Time
	mu    sync.Mutex
	times []float64 // of the requests, in seconds
	asked []string  // their models
	web   *pipe.Server
}

// inBubble runs test in fake time. The entry "spare" is there to be named as the fallback.
func inBubble(t *testing.T, name string, config Config, replies []model.Reply, test func(*testing.T, *timeline)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			config.BaseURL, config.Model = "http://127.0.0.1/v1", cmp.Or(config.Model, "first")
			all := map[string]Config{"main": config, "spare": {BaseURL: config.BaseURL, Model: "second"}}
			client, err := New("main", all, secret.Masker{})
			if err != nil {
				t.Fatal(err)
			}
			line, script := &timeline{Client: client, start: time.Now()}, model.Replies(replies...)
			line.web = pipe.Serve(model.New(func(req model.Request) model.Reply {
				line.mu.Lock()
				defer line.mu.Unlock()
				line.times, line.asked = append(line.times, line.now()), append(line.asked, req.Model)
				return script(req)
			}))
			defer line.web.Close()
			for _, e := range []*endpoint{client.primary, client.fallback} {
				if e != nil {
					e.http.Transport.(*http.Transport).DialContext = line.web.Dial
				}
			}
			test(t, line)
		})
	})
}

func (l *timeline) now() float64 { return time.Since(l.start).Seconds() }

// wantWaits checks the gaps between requests, to within the jitter.
func (l *timeline) wantWaits(t *testing.T, want ...float64) {
	t.Helper()
	var got []float64
	for i := 1; i < len(l.times); i++ {
		got = append(got, l.times[i]-l.times[i-1])
	}
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return g >= 0.89*w && g <= 1.11*w }) {
		t.Errorf("waited %v s between requests, want %v", got, want)
	}
}

var (
	fine       = model.Reply{Text: "Fine."}
	overloaded = model.Reply{Status: 503, Error: "overloaded"}
)

func TestC29SlowFirstByteIsAwaited(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		inBubble(t, "200s", config, []model.Reply{{Text: "Loaded.", After: 200 * time.Second}}, func(t *testing.T, l *timeline) {
			if reply := complete(t, l.Client, hello); reply.Message.Text != "Loaded." || len(l.times) != 1 || l.now() != 200 {
				t.Errorf("got %q after %d requests and %v s", reply.Message.Text, len(l.times), l.now())
			}
		})
	})
}

func TestTimeoutIsNotRetried(t *testing.T) {
	for name, c := range map[string]struct {
		reply model.Reply
		after float64
	}{
		"silent":                       {model.Reply{After: time.Hour}, 300},
		"only keep-alives":             {model.Reply{Pause: time.Hour, Ping: 7 * time.Second}, 300},
		"words, then only keep-alives": {model.Reply{Text: "Well", Pause: time.Hour, Ping: 7 * time.Second}, 300},
		"far past the output cap":      {model.Reply{Fault: model.Endless, Pace: 220 * time.Millisecond}, 300},
		"trickle":                      {model.Reply{Text: strings.Repeat("and on ", 99), ChunkSize: 1, Pace: 7 * time.Second}, 3600},
	} {
		inBubble(t, name, Config{}, []model.Reply{c.reply}, func(t *testing.T, l *timeline) {
			_, err := l.Complete(t.Context(), hello)
			wantError(t, err, fmt.Sprintf("timed out after %v s", c.after), "timeout_seconds")
			synctest.Wait() // a silent server never orders its writes before our reads
			if len(l.times) != 1 || l.now() != c.after {
				t.Errorf("%d requests in %v s", len(l.times), l.now())
			}
		})
	}
}

func TestSlowReplyIsAwaitedWhileItGrows(t *testing.T) {
	call := []model.Call{model.Tool("weather", nil)}
	for name, c := range map[string]struct {
		provider string
		reply    model.Reply
	}{
		"20 minutes of words":      {"", model.Reply{Text: strings.Repeat("and on ", 20), After: 280 * time.Second, ChunkSize: 1, Pace: 8 * time.Second}},
		"a call held back":         {"ollama", model.Reply{Text: "Well", Pause: 280 * time.Second, Calls: call}},
		"a pause with keep-alives": {"", model.Reply{Text: "Well", Pause: 280 * time.Second, Ping: 15 * time.Second, Calls: call}},
	} {
		inBubble(t, name, Config{Provider: c.provider}, []model.Reply{c.reply}, func(t *testing.T, l *timeline) {
			if got := complete(t, l.Client, hello).Message; got.Text != c.reply.Text || len(got.Calls) != len(c.reply.Calls) || len(l.times) != 1 {
				t.Errorf("got %+v after %d requests", got, len(l.times))
			}
		})
	}
}

func TestStalledStreamIsTriedOnceMoreWithPatience(t *testing.T) {
	stalled, pausing := model.Reply{Text: "Well", Fault: model.Stall}, model.Reply{Text: "Fine.", Pause: 200 * time.Second}
	inBubble(t, "recovers", Config{}, []model.Reply{stalled, pausing, stalled, fine}, func(t *testing.T, l *timeline) {
		for range 2 { // the patience is not kept for the next call
			var shown preview
			var heard error
			reply := complete(t, l.Client, Request{Messages: hello.Messages, OnDelta: shown.add, OnRetry: func(err error, _ time.Duration) { heard = err }})
			if wantError(t, heard, "silent for 60 s"); reply.Message.Text != "Fine." || shown.text != "Fine." {
				t.Errorf("got %q, and showed %q", reply.Message.Text, shown.text)
			}
		}
		l.wantWaits(t, 60, 200, 60)
	})
	inBubble(t, "falls back", Config{Fallback: "spare"}, []model.Reply{stalled, stalled, fine}, func(t *testing.T, l *timeline) {
		if reply := complete(t, l.Client, hello); reply.FellBackTo != "spare" {
			t.Errorf("answered by %v", l.asked)
		}
		l.wantWaits(t, 60, 300)
	})
}

func TestWaitsDoubleForTwoMinutes(t *testing.T) {
	inBubble(t, "recovers", Config{}, append(slices.Repeat([]model.Reply{overloaded}, 5), fine), func(t *testing.T, l *timeline) {
		reply := complete(t, l.Client, hello)
		l.wantWaits(t, 2, 4, 8, 16, 32)
		if a := reply.Attempts; len(a) != 6 || a[0].Status != StatusError || a[0].InputTokens != 0 || a[5].Status != StatusOK {
			t.Errorf("attempts = %+v", a)
		}
	})
	inBubble(t, "gives up", Config{}, []model.Reply{overloaded}, func(t *testing.T, l *timeline) {
		reply, err := l.Complete(t.Context(), hello)
		wantError(t, err, "server error", "HTTP 503: overloaded")
		if l.now() != 120 || len(reply.Attempts) != len(l.times) {
			t.Errorf("gave up after %v s, with %d of %d attempts recorded", l.now(), len(reply.Attempts), len(l.times))
		}
	})
}

func TestCallerHearsOfEachRetry(t *testing.T) {
	inBubble(t, "with a spare", Config{}, []model.Reply{overloaded}, func(t *testing.T, l *timeline) {
		var waits []float64
		_, err := l.Complete(t.Context(), Request{Messages: hello.Messages, HasSpare: true, OnRetry: func(failure error, wait time.Duration) {
			wantError(t, failure, "HTTP 503: overloaded")
			waits = append(waits, wait.Seconds())
		}})
		wantError(t, err, "server error")
		if l.wantWaits(t, waits...); len(waits) != failuresToFallBack-1 {
			t.Errorf("heard of %v", waits)
		}
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	limited := func(header ...string) model.Reply {
		reply := model.Reply{Status: 429, Header: map[string]string{}}
		for pair := range slices.Chunk(header, 2) {
			reply.Header[pair[0]] = pair[1]
		}
		return reply
	}
	for name, test := range map[string]struct {
		first model.Reply
		wait  float64
	}{
		"no delay":     {limited(), 2},
		"seconds":      {limited("Retry-After", "7"), 7},
		"fraction":     {limited("Retry-After", "0.5"), 0.5},
		"date":         {limited("Retry-After", "Sat, 01 Jan 2000 00:00:45 GMT"), 45},
		"milliseconds": {limited("Retry-After-Ms", "250", "Retry-After", "9"), 0.25},
		"nonsense":     {limited("Retry-After", "soon"), 2},
		"in the body":  {model.Reply{Status: 429, Body: `[{"error":{"details":[{"@type":"x"},{"retryDelay":"34s"}]}}]`}, 34},
		"token limit":  {model.Reply{Status: 429, Error: "maximum context length per minute"}, 2},
		"told to":      {model.Reply{Status: 400, Header: map[string]string{"X-Should-Retry": "true"}}, 2},
		"408":          {model.Reply{Status: 408}, 2},
		"web page":     {model.Reply{Status: 502, Body: "<html>Bad gateway</html>"}, 2},
		"cut":          {model.Reply{Text: "Half", Fault: model.Cut}, 2},
		"cut in event": {model.Reply{Body: `data: {"choices":[{"del`}, 2},
		"dropped":      {model.Reply{Text: "Half", Fault: model.Drop}, 2},
		"error data":   {model.Reply{Text: "Half", Fault: model.ErrorData, Error: "oops"}, 2},
		"error chunk":  {model.Reply{Text: "Half", Fault: model.ErrorChunk, Error: "oops"}, 2},
		"error event":  {model.Reply{Text: "Half", Fault: model.ErrorEvent, Error: "oops"}, 2},
		"no resources": {model.Reply{Text: "Half", Finish: "insufficient_system_resource"}, 2},
		"cut body":     {model.Reply{Text: "Half", Fault: model.Cut, Style: model.NoStreaming}, 2},
	} {
		inBubble(t, name, Config{}, []model.Reply{test.first, fine}, func(t *testing.T, l *timeline) {
			var shown preview
			reply := complete(t, l.Client, Request{Messages: hello.Messages, OnDelta: shown.add})
			l.wantWaits(t, test.wait)
			if reply.Message.Text != fine.Text || shown.text != fine.Text {
				t.Errorf("got %q, shown as %q", reply.Message.Text, shown.text)
			}
		})
	}
	for header, requests := range map[string]int{"3600": 1, "0": maxFailures} {
		inBubble(t, "always "+header, Config{}, []model.Reply{limited("Retry-After", header)}, func(t *testing.T, l *timeline) {
			_, err := l.Complete(t.Context(), hello)
			wantError(t, err, "rate limited")
			if len(l.times) != requests || l.now() > 1 {
				t.Errorf("%d requests in %v s", len(l.times), l.now())
			}
		})
	}
}

func TestFallback(t *testing.T) {
	config := Config{Fallback: "spare"}
	inBubble(t, "after three failures", config, []model.Reply{overloaded, overloaded, overloaded, fine}, func(t *testing.T, l *timeline) {
		reply := complete(t, l.Client, hello)
		l.wantWaits(t, 2, 4, 0)
		if reply.FellBackTo != "spare" || reply.Attempts[3].Model != "second" || !slices.Equal(l.asked, []string{"first", "first", "first", "second"}) {
			t.Errorf("asked %v for %+v", l.asked, reply)
		}
	})
	inBubble(t, "at once after garbage", config, []model.Reply{{Fault: model.Garbage}, fine}, func(t *testing.T, l *timeline) {
		if reply := complete(t, l.Client, hello); reply.FellBackTo != "spare" || l.now() != 0 {
			t.Errorf("got %+v after %v s", reply, l.now())
		}
	})
	inBubble(t, "not for a bad key", config, []model.Reply{{Status: 401}, fine}, func(t *testing.T, l *timeline) {
		_, err := l.Complete(t.Context(), hello)
		wantError(t, err, "api_key")
	})
	inBubble(t, "fails too", config, []model.Reply{{Fault: model.Garbage}, model.OverflowOpenAI.Reply(9, 5)}, func(t *testing.T, l *timeline) {
		reply, err := l.Complete(t.Context(), hello)
		wantError(t, err, `"main"`, `"spare"`)
		if !errors.Is(err, ErrContextOverflow) || reply.FellBackTo != "" {
			t.Errorf("got %+v, %v", reply, err)
		}
	})
}

func TestCancellingEndsTheCall(t *testing.T) {
	for status, reply := range map[string]model.Reply{StatusCancelled: {Text: "Well", Fault: model.Stall}, StatusError: overloaded} {
		inBubble(t, status, Config{Fallback: "spare"}, []model.Reply{reply}, func(t *testing.T, l *timeline) {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			reply, err := l.Complete(ctx, hello)
			if !errors.Is(err, context.Canceled) || l.now() != 1 || len(reply.Attempts) != 1 || reply.Attempts[0].Status != status {
				t.Errorf("got %+v, %v after %v s", reply, err, l.now())
			}
		})
	}
}

func TestLingeringServerDoesNotHoldTheReply(t *testing.T) {
	for style, wait := range map[model.Style]time.Duration{model.Linger: 0, model.Linger | model.NoDone: afterFinish} {
		inBubble(t, wait.String(), Config{}, []model.Reply{{Text: "Fine.", Style: style}}, func(t *testing.T, l *timeline) {
			if reply := complete(t, l.Client, hello); reply.Message.Text != "Fine." || l.now() != wait.Seconds() {
				t.Errorf("got %+v after %v s", reply, l.now())
			}
		})
	}
}

func TestConnectionIsReused(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		inBubble(t, "with errors too", config, []model.Reply{fine, overloaded, fine}, func(t *testing.T, l *timeline) {
			for range 5 {
				ctx, cancel := context.WithCancel(t.Context())
				_, err := l.Complete(ctx, hello)
				cancel()
				synctest.Wait()
				if err != nil || l.web.Dials() != 1 {
					t.Fatalf("%d connections, error %v", l.web.Dials(), err)
				}
			}
		})
	})
}
