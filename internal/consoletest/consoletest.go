// Package consoletest serves a whole gateway on loopback, between the emulators, for tests of the console.
package consoletest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/emulator/browser"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/store"
)

// The account that [Start] creates.
const (
	User     = "admin"
	Password = "a long enough password"
)

const postgresSubtest = "postgres"

// AlsoOnPostgres runs tests again, as subtests whose gateways each have a PostgreSQL database.
func AlsoOnPostgres(t *testing.T, tests map[string]func(*testing.T)) {
	for name, test := range tests {
		t.Run(postgresSubtest+"/"+name, test)
	}
}

func onPostgres(t testing.TB) bool {
	return slices.Contains(strings.Split(t.Name(), "/"), postgresSubtest)
}

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	self.Play(gateway.Roles...)
	code := m.Run()
	browser.Close()
	os.Exit(code)
}

// A Gateway runs in the test's process. An error in its log fails the test.
type Gateway struct {
	Telegram *telegram.Server
	// Model answers "Hello." until it is given a script.
	Model *model.Server
	Dir   string
	// Config is written to the data directory by [Gateway.Run].
	Config config.Config
	// URL is the console's, and Code is the one that the gateway printed, if it did.
	URL, Code string
	// Client keeps the session, and follows no redirect.
	Client *http.Client

	t    testing.TB
	stop func()

	mu  sync.Mutex
	log strings.Builder
}

// Start runs a gateway, after any setups, and signs in.
func Start(t testing.TB, setups ...func(*Gateway)) *Gateway {
	t.Helper()
	g := New(t)
	for _, setup := range setups {
		setup(g)
	}
	g.Run()
	g.Want(g.Post("/login/setup", "code", g.Code, "name", User, "password", Password, "again", Password), http.StatusNoContent)
	return g
}

// New prepares a gateway that does not run yet.
func New(t testing.TB) *Gateway {
	jar, _ := cookiejar.New(nil) // it has no options to refuse
	g := &Gateway{
		t: t, Telegram: telegram.New(telegram.Options{}), Model: model.New(model.Replies(model.Reply{Text: "Hello."})), stop: func() {},
		Client: &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		Dir:    t.TempDir(),
	}
	platform, provider := httptest.NewServer(g.Telegram), httptest.NewServer(g.Model)
	if g.Config = stage.Settings(platform.URL, provider.URL); onPostgres(t) {
		g.Config.Database.URL = postgres.Database(t)
	}
	t.Cleanup(func() {
		g.stop()
		platform.Close()
		provider.Close()
		if log := g.Log(); strings.Contains(log, "level=ERROR") || t.Failed() {
			t.Errorf("the gateway's log:\n%.6000s", log)
		}
	})
	return g
}

// Seed changes the store of a gateway that is not running.
func (g *Gateway) Seed(change func(*store.Tx) error) {
	g.t.Helper()
	g.check(config.Write(g.Dir, g.Config))
	s, err := gateway.Open(g.t.Context(), g.Dir, slog.New(slog.DiscardHandler))
	g.check(err)
	defer s.Close()
	g.check(s.Write(change))
}

// Run starts the gateway. After [Gateway.Stop] it comes back on the same port.
func (g *Gateway) Run() {
	g.t.Helper()
	g.check(config.Write(g.Dir, g.Config))
	settings, err := config.Load(g.Dir)
	g.check(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended, listening := make(chan error, 1), make(chan control.Status, 1)
	go func() {
		ended <- gateway.Serve(ctx, g.Dir, settings, gateway.Whole, slog.New(slog.NewTextHandler(g, nil)), func(s control.Status) { listening <- s })
	}()
	select {
	case err := <-ended:
		cancel()
		g.t.Fatalf("the gateway did not start: %v", err)
	case status := <-listening:
		g.URL, g.Code, g.Config.Console.Listen = "http://"+status.Console, status.SetupCode, status.Console
		g.stop = sync.OnceFunc(func() {
			cancel()
			if err := <-ended; err != nil {
				g.t.Errorf("the gateway ended with %v", err)
			}
		})
	}
}

// Stop shuts the gateway down.
func (g *Gateway) Stop() { g.stop() }

// Browser returns a tab that has the client's session, and shows a path.
func (g *Gateway) Browser(path string) *browser.Tab {
	g.t.Helper()
	tab := browser.Open(g.t, g.URL)
	address, _ := url.Parse(g.URL)
	for _, cookie := range g.Client.Jar.Cookies(address) {
		tab.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
			_, err := chromedp.Call(ctx, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: g.URL})
			return err
		}))
	}
	tab.Go(path)
	return tab
}

// A Response is one whose body has been read.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Get asks for a page, with headers given as names and values.
func (g *Gateway) Get(path string, headers ...string) Response {
	g.t.Helper()
	return g.Send(http.MethodGet, path, nil, headers...)
}

// Post sends a form as console.js does, with fields given as names and values.
func (g *Gateway) Post(path string, fields ...string) Response {
	g.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return g.Send(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded", "X-Console", "1")
}

// Send makes any request.
func (g *Gateway) Send(method, path string, body io.Reader, headers ...string) Response {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, body)
	g.check(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := g.Client.Do(request)
	g.check(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	g.check(err)
	return Response{response.StatusCode, response.Header, string(content)}
}

// Want ends the test unless a response has a status, and a body that holds all the parts.
func (g *Gateway) Want(r Response, status int, parts ...string) Response {
	g.t.Helper()
	if r.Status != status {
		g.t.Fatalf("got the status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	for _, part := range parts {
		if !strings.Contains(r.Body, part) {
			g.t.Fatalf("%q is missing from %.3000s", part, r.Body)
		}
	}
	return r
}

// Log returns all that the gateway has logged.
func (g *Gateway) Log() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.String()
}

func (g *Gateway) Write(line []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.Write(line)
}

func (g *Gateway) check(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}
