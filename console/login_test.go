package console_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

func TestFirstLoginInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.New(t)
	g.Run()
	tab := g.Browser("/")
	tab.Type("[name=code]", "AAAA-AAAA-AAAA-AAAA")
	tab.Type("[name=password]", consoletest.Password)
	tab.Type("[name=again]", consoletest.Password)
	tab.Press(kb.Enter)
	tab.Wait(".field .form-error >> That code is wrong")
	tab.Shot("setup")
	tab.Type("[name=code]", " "+strings.ToLower(g.Code))
	tab.Press(kb.Enter) // the passwords are still there
	tab.Click("#sidebar a >> admin")
	tab.Wait("h1 >> Account")
	tab.Shot("account")
	if cookies := tab.Eval("document.cookie"); cookies != "" {
		t.Errorf("a script can read %s", cookies)
	}

	tab.Click("button >> Sign out")
	tab.Wait("h1 >> Sign in")
	tab.Go("/account")
	tab.Click("[name=language]")
	tab.Wait("h1 >> 登录")
	tab.Shot("login")
	tab.Type("[name=name]", "Admin")
	tab.Type("[name=password]", consoletest.Password)
	tab.Press(kb.Enter)
	tab.Wait("h1 >> 账户")
}

// stranger puts the client's cookies aside.
func stranger(g *consoletest.Gateway) (back func()) {
	jar := g.Client.Jar
	g.Client.Jar, _ = cookiejar.New(nil)
	return func() { g.Client.Jar = jar }
}

func signIn(g *consoletest.Gateway, name, password string, fields ...string) consoletest.Response {
	return g.Post("/login", append(fields, "name", name, "password", password)...)
}

func routeTable(t *testing.T) []web.Route {
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	settings, err := config.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	g, err := gateway.New(storetest.Open(t, dir, log), dir, settings, gateway.Whole, log)
	if err != nil {
		t.Fatal(err)
	}
	return g.Console().Routes()
}

// instance returns a request that a route takes.
func instance(route web.Route, value string) (method, path string) {
	method, path, found := strings.Cut(route.Pattern, " ")
	if !found {
		return http.MethodPut, "/elsewhere"
	}
	return method, regexp.MustCompile(`\{[^$}]+\}`).ReplaceAllLiteralString(strings.TrimSuffix(path, "{$}"), value)
}

func TestNothingIsOpenButLoginStaticAssetsAndHealth(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	converse(g, "Something to find")
	stranger(g)
	var open []string
	routes := routeTable(t)
	for _, route := range routes {
		if route.Open {
			open = append(open, route.Pattern)
			continue
		}
		method, path := instance(route, "1")
		g.Want(g.Send(method, path, nil, "X-Console", "1"), http.StatusUnauthorized)
		if method == http.MethodGet && !strings.HasPrefix(g.Want(g.Get(path), http.StatusSeeOther).Header.Get("Location"), "/login") {
			t.Errorf("%s does not lead to the login", route.Pattern)
		}
	}
	slices.Sort(open)
	if want := []string{"GET /login", "GET /static/{name}", "POST /login", "POST /login/preferences", "POST /login/setup"}; !slices.Equal(open, want) || len(routes) < 40 {
		t.Errorf("of %d routes, these are open: %q", len(routes), open)
	}
	g.Want(g.Get("/static/console.css"), http.StatusOK)
	g.Want(g.Get("/static/layout.html"), http.StatusNotFound)
	g.Want(g.Get("/healthz"), http.StatusOK)
	g.Want(g.Get("/api/voice/status"), http.StatusUnauthorized)
}

func TestC47ConsoleNeedsACredentialOutsideTheQueryAndItsOwnOrigin(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	address, _ := url.Parse(g.URL)
	session := g.Client.Jar.Cookies(address)[0]
	for _, foreign := range [][]string{
		{"Origin", "http://localhost:1"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Host", "elsewhere.example"},
		{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, {"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"},
	} {
		for _, path := range []string{"/account", "/api/voice/status"} {
			if body := g.Want(g.Get(path, foreign...), http.StatusForbidden).Body; strings.Contains(body, consoletest.User) {
				t.Errorf("%v was shown the account", foreign)
			}
		}
		g.Want(g.Send(http.MethodPost, "/account/logout", nil, foreign...), http.StatusForbidden)
	}
	if policy := g.Want(g.Get("/account"), http.StatusOK).Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	g.Want(g.Get("/api/voice/status"), http.StatusOK)
	g.Want(g.Get("/api/pauses"), http.StatusUnauthorized) // a session is no token

	stranger(g)
	g.Want(g.Get("/account?"+url.Values{session.Name: {session.Value}, "session": {session.Value}, "token": {session.Value}}.Encode()), http.StatusSeeOther)
	g.Want(g.Post("/login?"+url.Values{"name": {consoletest.User}, "password": {consoletest.Password}}.Encode()), http.StatusForbidden)
	for _, next := range []string{"//elsewhere.example", `/\elsewhere.example`, "https://elsewhere.example", "/\t/elsewhere.example", "javascript:1"} {
		got := g.Want(signIn(g, consoletest.User, consoletest.Password, "next", next), http.StatusNoContent).Header
		if cookie := got.Get("Set-Cookie"); got.Get("X-Redirect") != "/" || !strings.Contains(cookie, "HttpOnly; SameSite=Strict") {
			t.Errorf("a login for %q got %v", next, got)
		}
	}
	g.Stop()
	for _, secret := range []string{session.Value, consoletest.Password, strings.ReplaceAll(g.Code, "-", "")} {
		if strings.Contains(stored(t, g)+g.Log(), secret) {
			t.Errorf("the database or the log holds %q", secret)
		}
	}
}

// stored returns the database of a gateway that has stopped.
func stored(t *testing.T, g *consoletest.Gateway) string {
	content, err := os.ReadFile(filepath.Join(g.Dir, store.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestLinkFromAnotherSiteNeedsOnePressInChromium(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><a href="%s/inbox">the inbox</a>`, g.URL)
	}))
	defer other.Close()
	tab := g.Browser(strings.Replace(other.URL, "127.0.0.1", "localhost", 1))
	tab.Click("a")
	tab.Wait("h1 >> Open the console?")
	tab.Shot("doorstep")
	tab.Click("a.primary")
	tab.Wait("h1 >> Inbox")
}

func TestWrongPasswordsAreLimited(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	back := stranger(g)
	refused := 0
	for signIn(g, consoletest.User, "a wrong guess").Status == http.StatusForbidden && refused < 20 {
		refused++
	}
	if limited := g.Want(signIn(g, consoletest.User, consoletest.Password), http.StatusTooManyRequests); refused < 5 || refused > 7 || limited.Header.Get("Retry-After") == "" {
		t.Errorf("%d guesses were heard, and then came %v", refused, limited.Header)
	}
	back()
	g.Want(g.Get("/account"), http.StatusOK)
}

func TestChangingTheAccountEndsOtherSessionsAndTheirStreams(t *testing.T) {
	t.Parallel()
	const password = "另一个足够长的新密码啊"
	g := consoletest.Start(t)
	g.Want(g.Post("/login/setup", "code", g.Code, "name", "second", "password", password, "again", password), http.StatusForbidden)
	path := converse(g, "Hello")
	back := stranger(g)
	g.Want(signIn(g, consoletest.User, consoletest.Password), http.StatusNoContent)
	other, events := g.Client.Jar, openStream(t, g, path)
	back()
	change := func(current, password, again string) consoletest.Response {
		return g.Post("/account", "name", "Ada", "current", current, "password", password, "again", again)
	}
	g.Want(change("a wrong guess", password, password), http.StatusForbidden, `"current"`)
	g.Want(change(consoletest.Password, "short", "short"), http.StatusUnprocessableEntity, `"password"`)
	g.Want(change(consoletest.Password, password, password+"."), http.StatusUnprocessableEntity, `"again"`)
	g.Want(change(consoletest.Password, password, password), http.StatusNoContent)
	time.Sleep(time.Second) // for which a stream trusts its last look at the session
	g.Want(g.Post(path, "text", "Said after the change"), http.StatusNoContent)
	if heard, err := io.ReadAll(events); err != nil || strings.Contains(string(heard), "Said after") {
		t.Errorf("the other browser's stream went on: %v", err)
	}

	g.Stop()
	g.Run()
	g.Client.CloseIdleConnections()
	if g.Want(g.Get("/account"), http.StatusOK, "Ada"); g.Code != "" {
		t.Error("a gateway that has an account printed a code")
	}
	g.Client.Jar = other
	g.Want(g.Get("/account"), http.StatusSeeOther)
	g.Want(signIn(g, "Ada", consoletest.Password), http.StatusForbidden)
	g.Want(signIn(g, "ada", password), http.StatusNoContent)
}

func TestResetLetsAForgottenPasswordBeReplaced(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	path := converse(g, "Kept through a reset")
	for _, running := range []bool{true, false} {
		if !running {
			g.Stop()
		}
		code, err := gateway.ResetLogin(t.Context(), g.Dir)
		if err != nil {
			t.Fatal(err)
		}
		if !running {
			g.Run()
			g.Client.CloseIdleConnections()
		}
		g.Want(g.Get(path), http.StatusSeeOther)
		g.Want(signIn(g, consoletest.User, consoletest.Password), http.StatusForbidden)
		g.Want(g.Post("/login/setup", "code", code, "name", consoletest.User, "password", consoletest.Password, "again", consoletest.Password), http.StatusNoContent)
		g.Want(g.Get(path), http.StatusOK, "Kept through a reset")
	}
}

func TestOversizedAndMalformedRequestsGetAClearRefusal(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	path := converse(g, "Hello")
	post := func(mediaType, body string) consoletest.Response {
		return g.Send(http.MethodPost, path, strings.NewReader(body), "Content-Type", mediaType, "X-Console", "1")
	}
	g.Want(signIn(g, strings.Repeat("a", 9000), ""), http.StatusRequestEntityTooLarge, "8.0 KiB")
	g.Want(g.Post(path, "text", strings.Repeat("a", 1<<20+1)), http.StatusUnprocessableEntity, "1 MiB")
	g.Want(g.Post(path, "text", " \n"), http.StatusUnprocessableEntity, "Write a message")
	g.Want(post("application/x-www-form-urlencoded", "text=%zz"), http.StatusBadRequest)
	g.Want(post("application/x-www-form-urlencoded", "text=%ff%00"), http.StatusBadRequest)
	g.Want(post("multipart/form-data; boundary=b", "--b\r\nContent-Dis"), http.StatusBadRequest)
	part := "--b\r\nContent-Disposition: form-data; name=files; filename=a\r\n\r\nx\r\n"
	g.Want(post("multipart/form-data; boundary=b", strings.Repeat(part, 33)+"--b--\r\n"), http.StatusUnprocessableEntity, "32 files")
	for _, route := range routeTable(t) {
		for _, value := range []string{"1", "-1", "99999999999999999999", "%00%ff"} {
			method, path := instance(route, value)
			if strings.HasSuffix(path, "/events") || strings.HasSuffix(path, "/logout") || method != http.MethodGet && !regexp.MustCompile(`^/(chat|projects|turns|inbox|deliveries)`).MatchString(path) {
				continue
			}
			if got := g.Send(method, path+"?after="+value+"&turn="+value+"&q="+value+"&project="+value, nil); got.Status >= 500 {
				t.Errorf("%s %s got %d", method, path, got.Status)
			}
		}
	}
}

func TestLanguageFollowsTheBrowserUntilItIsSwitched(t *testing.T) {
	t.Parallel()
	g := consoletest.Start(t)
	for accepted, want := range map[string]string{"zh-TW,en;q=0.5": "zh", "fr,zh;q=0.3,en;q=0.6": "en", "fr": "en", ";;": "en"} {
		g.Want(g.Get("/inbox", "Accept-Language", accepted), http.StatusOK, `<html lang="`+want+`"`)
	}
	g.Post("/login/preferences", "language", "zh", "theme", "dark")
	g.Want(g.Get("/inbox", "Accept-Language", "en"), http.StatusOK, "没有待办事项", `data-theme="dark"`)
}
