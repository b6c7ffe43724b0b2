package llm

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func TestC33EveryOverflowIsRecognised(t *testing.T) {
	bothWays(t, func(t *testing.T, config Config) {
		client, emulator := serve(t, config, fine)
		for shape := range model.OverflowAnthropic + 1 {
			emulator.Enforce(model.Rules{Window: 1, Overflow: shape})
			if reply, err := client.Complete(t.Context(), hello); !errors.Is(err, ErrContextOverflow) || len(reply.Attempts) != 1 {
				t.Errorf("shape %d: %d attempts, error %v", shape, len(reply.Attempts), err)
			}
		}
	})
}

func TestWindowIsEnforcedBeforeSending(t *testing.T) {
	client, emulator := serve(t, Config{ContextWindow: 1000}, fine)
	_, err := client.Complete(t.Context(), Request{Messages: []Message{{Role: User, Text: strings.Repeat("天", 1000)}}})
	if !errors.Is(err, ErrContextOverflow) || len(emulator.Requests()) > 0 {
		t.Errorf("%d requests, error %v", len(emulator.Requests()), err)
	}
}

func TestLastingFailuresAreExplainedAtOnce(t *testing.T) {
	const secrets = "sk-own-key gateway-secret header-secret"
	for want, reply := range map[string]model.Reply{
		"(HTTP 401: [secret] [secret] [secret]): check api_key": {Status: 401, Error: secrets},
		"refused the API key (HTTP 400: API key not valid.)":    {Status: 400, Body: `[{"error":{"message":"API key not valid."}}]`},
		"no balance or quota left (HTTP 402: Pay)":              {Status: 402, Body: `{"message":"Pay"}`},
		"no balance or quota left (HTTP 429":                    {Status: 429, Body: `{"error":{"code":"insufficient_quota"}}`},
		"denied access (HTTP 403):":                             {Status: 403, Body: "<html>No</html>"},
		"was not found (HTTP 404: no such model)":               {Status: 404, Body: `{"error":"no such model"}`},
		"refused the request (HTTP 400: Range of max_tokens":    {Status: 400, Error: "Range of max_tokens should be [1, 8192]"},
		"refused the request (HTTP 400: bad temperature":        {Status: 400, Error: "bad temperature"},
		"x [secre…)": {Status: 422, Error: strings.Repeat("x", 183) + " " + secrets + strings.Repeat("y", 6e4)},
		"refused the request (HTTP 400: in band)":   {Body: ": hi\n\n" + `data: {"error":{"code":400,"message":"in band"}}` + "\n\n"},
		"server error (HTTP 500":                    {Status: 500, Header: map[string]string{"X-Should-Retry": "false"}},
		"cannot view images":                        model.NoVision(),
		"chat template":                             {Status: 500, Error: "tools param requires --jinja flag"},
		"redirects":                                 {Status: 307, Header: map[string]string{"Location": "http://127.0.0.1:0/"}},
		"content filter":                            {Finish: "content_filter"},
		"not a chat completion (\ufffd\ufffdnoise)": {Fault: model.Garbage},
		"not a chat completion (<html>)":            {Body: "<html>"},
		"not a chat completion ({not json)":         {Body: "data: {not json\n\n"},
		`not a chat completion ({"ok":true})`:       {Body: `{"ok":true}`},
		"limit of 4 MiB":                            {Fault: model.Endless},
		"limit of 4 MiB for a reply":                {Fault: model.Endless, Style: model.NoStreaming},
		"limit of 256 tool calls":                   {Calls: make([]model.Call, 300)},
	} {
		t.Run(want, func(t *testing.T) {
			client, _ := serve(t, Config{APIKey: "sk-own-key", Temperature: new(0.2), Headers: map[string]string{"X-Key": "header-secret"}}, reply)
			got, err := client.Complete(t.Context(), hello)
			wantError(t, err, `model "main"`, want)
			if len(got.Attempts) != 1 || errors.Is(err, ErrContextOverflow) || len(err.Error()) > 350 || !utf8.ValidString(err.Error()) {
				t.Errorf("%d attempts, error %q", len(got.Attempts), err)
			}
		})
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestEndlessCommentsHitTheStreamLimit(t *testing.T) {
	_, err := newEvents(io.NopCloser(endless(":"+strings.Repeat("x", 1000)+"\n")), &watchdog{stall: 1}).next()
	wantError(t, err, "128 MiB")
}

func TestUnreachableModelKeepsItsAddressPrivate(t *testing.T) {
	inBubble(t, "refused", Config{}, []model.Reply{fine}, func(t *testing.T, l *timeline) {
		l.primary.config.BaseURL = "http://me:hunter2@127.0.0.1/private-path"
		l.primary.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("connection refused")
		}
		_, err := l.Complete(t.Context(), hello)
		if want := `model "main" is unreachable (connection refused): check base_url, the network and any proxy`; err == nil || err.Error() != want {
			t.Errorf("error = %v", err)
		}
	})
}
