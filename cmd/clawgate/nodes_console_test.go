//go:build unix

package main

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

func TestConsoleOnOneNodeFollowsATurnOnAnother(t *testing.T) {
	t.Parallel()
	s := newScene(t, func(r model.Request) model.Reply {
		if strings.HasSuffix(r.Last().Text, "stall") {
			return model.Reply{Text: "so far so good", Fault: model.Stall}
		}
		return obedient(r)
	})
	s.Config.Limits.ParallelTasks = 1
	c := s.cluster(postgres.Database(t), 2)
	c.admin.Say("stall") // so the other node runs all the rest
	c.asked(1)
	busy := c.running()

	jar, _ := cookiejar.New(nil)
	const front = "http://127.0.0.1:1" // the one address of all nodes, which is never dialled
	browserAt := func(n *node) *http.Client {
		dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", n.port) }
		return &http.Client{Jar: jar, Timeout: patience, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	}
	post := func(n *node, path string, form url.Values) (redirect string) {
		t.Helper()
		request, _ := http.NewRequest(http.MethodPost, front+path, strings.NewReader(form.Encode()))
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Console": {"1"}}
		response, err := browserAt(n).Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode > http.StatusNoContent {
			t.Fatalf("POST %s: %v, %+v", path, err, response)
		}
		return response.Header.Get("X-Redirect")
	}
	code := regexp.MustCompile(`(?:[A-Z2-7]{4}-){3}[A-Z2-7]{4}`)
	c.until("a code is printed", func() bool { return code.MatchString(c.Log()) })
	post(c.other(busy), "/login/setup", url.Values{"code": {code.FindString(c.Log())}, "name": {"ada"}, "password": {"long enough!"}, "again": {"long enough!"}})

	chat := post(busy, "/chat", url.Values{"text": {command("echo approved-$((6*7))")}})
	stream, err := browserAt(busy).Get(front + chat + "/events")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	shown := func(pattern string) string {
		t.Helper()
		for wanted := regexp.MustCompile(pattern); lines.Scan(); {
			if found := wanted.FindString(lines.Text()); found != "" {
				return found
			}
		}
		t.Fatalf("the page never showed %s: %v", pattern, lines.Err())
		return ""
	}
	post(busy, shown(`/inbox/\w+`), url.Values{"choice": {"approve"}})
	shown("approved-42")
	post(busy, chat, url.Values{"text": {"stall"}})
	shown("so far so") // which is never stored
}
