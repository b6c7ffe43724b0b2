package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
	"github.com/clawgate/clawgate/internal/httpclient"
)

var errDown = errors.New("down")

func TestPersistPausesAsTheFailureDeserves(t *testing.T) {
	const second = time.Second
	steps := []struct {
		lasts       time.Duration
		err         error
		least, most time.Duration // the pause after it
	}{
		{0, errDown, 375 * time.Millisecond, 626 * time.Millisecond},
		{0, After(time.Minute, errDown), time.Minute, time.Minute},
		{0, After(time.Millisecond, errDown), second, 3 * second},
		{0, errDown, 3 * second, 6 * second},
		{0, errDown, 6 * second, 11 * second},
		{0, errDown, 11 * second, 19 * second},
		{2 * time.Minute, errDown, 11 * second, 19 * second},
		{2*time.Minute + second, errDown, 375 * time.Millisecond, 626 * time.Millisecond},
		{},
	}
	synctest.Test(t, func(t *testing.T) {
		var reports int
		var failed time.Time
		report := func(error) { reports, failed = reports+1, time.Now() }
		succeeded := Persist(t.Context(), report, func() error {
			if reports > 0 {
				if last, pause := steps[reports-1], time.Since(failed); pause < last.least || pause > last.most {
					t.Errorf("paused %s after failure %d", pause, reports)
				}
			}
			time.Sleep(steps[reports].lasts)
			return steps[reports].err
		})
		if !succeeded || reports != len(steps)-1 {
			t.Fatalf("got %t after %d reports", succeeded, reports)
		}
	})
}

func TestPersistEndsWithItsContextAndReportsNoShutdown(t *testing.T) {
	for lasts, wantReports := range map[time.Duration]int{0: 1, time.Second: 0} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			began, reports := time.Now(), 0
			succeeded := Persist(ctx, func(error) { reports++ }, func() error {
				await.Sleep(ctx, lasts)
				return errDown
			})
			if succeeded || reports != wantReports || time.Since(began) != time.Millisecond {
				t.Fatalf("got %t and %d reports after %s", succeeded, reports, time.Since(began))
			}
		})
	}
}

func TestProxiesGetTheNamesThatTheSocketLibraryKnows(t *testing.T) {
	for proxy, want := range map[string]string{
		"http://127.0.0.1:1": "http://127.0.0.1:1", "socks5h://127.0.0.1:1": "socks5://127.0.0.1:1", "https://a:b@127.0.0.1": "http://a:b@127.0.0.1:443",
	} {
		given, err := url.Parse(proxy)
		if err != nil {
			t.Fatal(err)
		}
		if got := knownAs(*given); got.String() != want {
			t.Errorf("%s became %s", proxy, got)
		}
	}
}

func isRefused(err error) bool {
	failed, ok := errors.AsType[*channels.SendError](err)
	return ok && failed.Failure == channels.Refused
}

func TestDownloadKeepsToItsLimitsAndHidesTheLink(t *testing.T) {
	const limit = 1 << 20
	serve := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/header":
			_, _ = io.WriteString(w, r.Header.Get("Authorization"))
		case "/full":
			_, _ = io.WriteString(w, strings.Repeat("x", limit))
		case "/over":
			_, _ = io.WriteString(w, strings.Repeat("x", limit+1))
		case "/claimed":
			w.Header().Set("Content-Length", "1048577")
		case "/stalled":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/dropped":
			panic(http.ErrAbortHandler)
		default:
			http.Error(w, strings.Repeat("x", 5000), http.StatusForbidden)
		}
	}
	for path, good := range map[string]func(data string, err error) bool{
		"/header":  func(data string, err error) bool { return data == "Bearer key" && err == nil },
		"/full":    func(data string, err error) bool { return len(data) == limit && err == nil },
		"/over":    func(_ string, err error) bool { return isRefused(err) && strings.Contains(err.Error(), "1 MB") },
		"/claimed": func(_ string, err error) bool { return isRefused(err) },
		"/%zz":     func(_ string, err error) bool { return isRefused(err) },
		"/stalled": func(_ string, err error) bool { return errors.Is(err, context.DeadlineExceeded) },
		"/dropped": func(_ string, err error) bool { return err != nil && !isRefused(err) },
		"/barred": func(_ string, err error) bool {
			status, ok := errors.AsType[*StatusError](err)
			return ok && status.Code == http.StatusForbidden && len(status.Body) == 4<<10
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			web := pipe.Serve(http.HandlerFunc(serve))
			defer web.Close()
			client := &http.Client{Transport: &http.Transport{DialContext: web.Dial}}
			var data []byte
			content, err := Download(t.Context(), client, "http://127.0.0.1"+path+"?signature=hidden", http.Header{"Authorization": {"Bearer key"}}, limit)
			if err == nil {
				defer content.Close()
				data, err = io.ReadAll(content)
			}
			if !good(string(data), err) || err != nil && strings.Contains(err.Error(), "hidden") {
				t.Errorf("%s gave %d bytes and %v", path, len(data), err)
			}
		})
	}
}

func TestFileThatIsGoneIsRefusedByItsName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copy")
	if _, err := OpenFile(bus.File{Name: "report.pdf", Path: path}); !isRefused(err) || !strings.Contains(err.Error(), "report.pdf") || strings.Contains(err.Error(), path) {
		t.Fatalf("got %v", err)
	}
}

// greeter is a WebSocket server that says one word.
func greeter(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			defer conn.Close()
			_ = conn.WriteMessage(websocket.TextMessage, []byte("hello"))
		}
	}))
	t.Cleanup(server.Close)
	return "ws://" + server.Listener.Addr().String()
}

// behind returns a client whose proxy, reached over TLS or not, gives each CONNECT to serve.
func behind(t *testing.T, secure bool, serve func(conn net.Conn, target string)) *http.Client {
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			defer conn.Close()
			serve(conn, r.Host)
		}
	}))
	if secure {
		proxy.StartTLS()
	} else {
		proxy.Start()
	}
	t.Cleanup(proxy.Close)
	client, err := httpclient.New(proxy.URL)
	if err != nil {
		t.Fatal(err)
	}
	client.Transport.(*http.Transport).TLSClientConfig = proxy.Client().Transport.(*http.Transport).TLSClientConfig
	return client
}

func TestDialTunnelsThroughHTTPAndHTTPSProxies(t *testing.T) {
	for _, secure := range []bool{false, true} {
		var tunnels atomic.Int32
		client := behind(t, secure, func(conn net.Conn, target string) {
			tunnels.Add(1)
			if far, err := net.Dial("tcp", target); err == nil {
				defer far.Close()
				_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
				go func() { _, _ = io.Copy(far, conn) }()
				_, _ = io.Copy(conn, far)
			}
		})
		conn, _, err := Dial(t.Context(), client, Socket{URL: greeter(t)})
		if err != nil {
			t.Fatal(err)
		}
		if _, said, err := conn.ReadMessage(); string(said) != "hello" || tunnels.Load() != 1 {
			t.Errorf("read %q (%v) through %d tunnels", said, err, tunnels.Load())
		}
	}
}

func TestDialSurvivesAProxysRefusalWithoutAReason(t *testing.T) {
	client := behind(t, false, func(conn net.Conn, _ string) { _, _ = io.WriteString(conn, "HTTP/1.1 403\r\n\r\n") })
	if _, _, err := Dial(t.Context(), client, Socket{URL: greeter(t)}); err == nil || !strings.Contains(err.Error(), "proxy") {
		t.Errorf("got %v", err)
	}
}

func TestDialEndsAStalledHandshakeWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web := pipe.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
		defer web.Close()
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(time.Second, cancel).Stop()
		began, client := time.Now(), &http.Client{Transport: &http.Transport{DialContext: web.Dial, Proxy: http.ProxyURL(nil)}}
		if _, _, err := Dial(ctx, client, Socket{URL: "ws://127.0.0.1"}); err == nil || time.Since(began) != time.Second {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}
