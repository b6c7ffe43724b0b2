package api

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/agent/voice"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/storetest"
)

func TestDescriptionListsExactlyTheRoutes(t *testing.T) {
	var file struct{ Paths map[string]map[string]any }
	if err := json.Unmarshal([]byte(description), &file); err != nil {
		t.Fatal(err)
	}
	var described, served []string
	for path, methods := range file.Paths {
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	for _, r := range new(API).routes() {
		served = append(served, r.method+" "+r.path)
	}
	slices.Sort(described)
	if slices.Sort(served); !slices.Equal(described, served) {
		t.Errorf("described %q\nserved    %q", described, served)
	}
}

func TestEachTokenHasItsOwnRateAndOpenRequests(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	s := storetest.Open(t, t.TempDir(), log)
	b := bus.New(s, bus.Config{}, log)
	busy, err := b.CreateToken("busy", false)
	other, otherErr := b.CreateToken("other", false)
	if err := errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		defer s.Close()
		nobody := func(*http.Request) (string, error) { return "", nil }
		a := New(Config{Voice: func() *voice.Client { return nil }, User: nobody, Bus: b, Store: s, Log: log})
		expect := func(token string, status int) {
			t.Helper()
			r, w := httptest.NewRequest(http.MethodGet, "/api/voice/status", nil), httptest.NewRecorder()
			r.Header.Set("Authorization", "Bearer "+token)
			if a.ServeHTTP(w, r); w.Code != status || (w.Header().Get("Retry-After") != "") != (status == http.StatusTooManyRequests) {
				t.Fatalf("got %d %v, want %d", w.Code, w.Header(), status)
			}
		}
		for range maxRate {
			expect(busy, http.StatusOK)
		}
		expect(busy, http.StatusTooManyRequests)
		expect(other, http.StatusOK)
		time.Sleep(time.Second)

		var leave func()
		for range maxOpenCalls {
			if leave, err = (&call{API: a, token: b.TokenWith(busy)}).enter(); err != nil {
				t.Fatal(err)
			}
		}
		expect(busy, http.StatusTooManyRequests)
		expect(other, http.StatusOK)
		leave()
		expect(busy, http.StatusOK)
	})
}

// However a reply is cut into deltas, broken off or missed in part, the client ends up with the answer or is told that it has not.
func TestStreamedContentEndsAsTheAnswer(t *testing.T) {
	texts := rapid.StringOfN(rapid.SampledFrom([]rune("ab 汉\n")), 1, 4*holdBack, -1).Filter(func(s string) bool { return strings.TrimSpace(s) != "" })
	long := rapid.Custom(func(r *rapid.T) string {
		return strings.Repeat(texts.Draw(r, "text"), rapid.IntRange(1, 30).Draw(r, "times"))
	})
	rapid.Check(t, func(r *rapid.T) {
		var d draft
		var content string
		attempt := func(text string) {
			content += d.observe(bus.Event{Kind: bus.ReplyStarted})
			for piece := range slices.Chunk([]rune(text), rapid.IntRange(1, 50).Draw(r, "chunk")) {
				content += d.observe(bus.Event{Kind: bus.TextDelta, Text: string(piece)})
			}
		}
		if rapid.Bool().Draw(r, "tool") {
			remark := long.Draw(r, "remark")
			attempt(remark)
			if d.observe(bus.Event{Kind: bus.ToolStarted}); len(strings.TrimSpace(remark)) < holdBack && content != "" {
				r.Fatalf("a short remark went out: %q", content)
			}
		}
		before, answer, broken := content, long.Draw(r, "answer"), ""
		switch rapid.IntRange(0, 2).Draw(r, "retry") {
		case 1:
			attempt(string([]rune(answer)[:rapid.IntRange(0, len([]rune(answer))).Draw(r, "cut")]))
		case 2:
			broken = long.Draw(r, "broken")
			attempt(broken)
		}
		if seen := rapid.IntRange(0, 2*len([]rune(answer))).Draw(r, "seen"); seen < len([]rune(answer)) {
			attempt(string([]rune(answer)[:seen]))
			d.observe(bus.Event{Kind: bus.Skipped})
		} else {
			attempt(answer)
		}
		content += d.answer(answer)
		if d.contradicted && len(broken) < holdBack {
			r.Fatal("contradicted without cause")
		}
		if rest := strings.TrimPrefix(content, before); !d.contradicted && strings.TrimSpace(rest) != strings.TrimSpace(answer) {
			r.Fatalf("the client has %q, and the answer is %q", rest, answer)
		}
	})
}
