package mcp

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// intercept has the requests that name a method handled apart.
func intercept(next http.Handler, method string, handle http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"`+method+`"`)) {
			handle(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
}

func TestDialectIsFound(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	stateless := f.streamable(&sdk.StreamableHTTPOptions{Stateless: true})
	for name, c := range map[string]struct {
		handler http.Handler
		want    Transport
	}{
		"events":        {f.streamable(nil), HTTP},
		"plain JSON":    {f.streamable(&sdk.StreamableHTTPOptions{JSONResponse: true}), HTTP},
		"stateless":     {stateless, HTTP},
		"no initialize": {intercept(stateless, "initialize", refuse(http.StatusBadRequest, "")), HTTP},
		"SSE":           {f.legacy(), SSE},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, c.handler).settings()
			server.Timeout = time.Second
			b := start(t, server)
			equal(t, b.hub.Status()[0].Transport, c.want)
			b.now().Gives("s__echo", args{"a": 1}, `{"a":1}`)
		})
	}
}

func TestStaleSessionIsReplacedAndEachCallRunsOnce(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]http.HandlerFunc{
		"404":           refuse(http.StatusNotFound, "session not found"),
		"404 with JSON": refuse(http.StatusNotFound, `{"jsonrpc":"2.0","id":3,"error":{"code":-32001,"message":"Not found"}}`),
		"400":           refuse(http.StatusBadRequest, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID"}}`),
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(nil)
			site := serve(t, f.streamable(nil))
			b := start(t, site.settings())
			step, stale, restarted := b.now(), b.hub.peers[0].session.ID(), f.streamable(nil)
			site.set(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Mcp-Session-Id") == stale {
					refusal(w, r)
				} else {
					restarted.ServeHTTP(w, r)
				}
			}))
			var calls sync.WaitGroup
			for range 20 {
				calls.Go(func() { equal(t, step.Run("s__echo", nil).Text, "{}") })
			}
			calls.Wait()
			equal(t, f.echoes.Load(), 20)
			equal(t, b.tools()[0], step.Registry.Offered()[0])
			equal(t, strings.Contains(b.log.String(), "WARN"), false)
		})
	}
}

func TestCallThatMayHaveArrivedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	const unknown = "may have acted"
	reply := func(kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			_, _ = io.WriteString(w, body)
		}
	}
	for name, c := range map[string]struct {
		handle http.HandlerFunc
		want   string
	}{
		"dropped":      {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, unknown},
		"stream ends":  {reply("text/event-stream", ": wait\n\n"), unknown},
		"not JSON":     {reply("application/json", "<html>"), unknown},
		"too large":    {reply("application/json", strings.Repeat(" ", maxMessage+1)), "more than 16 MiB"},
		"large event":  {reply("text/event-stream", "data: "+strings.Repeat("x", maxMessage+1)), unknown},
		"502":          {refuse(http.StatusBadGateway, ""), unknown},
		"429":          {refuse(http.StatusTooManyRequests, ""), "failed: it answered HTTP 429"},
		"400 from app": {refuse(http.StatusBadRequest, `{"id":3,"error":{"message":"the shop's session expired"}}`), "shop's session"},
		"closing code": {reply("application/json", `{"jsonrpc":"2.0","id":3,"error":{"code":-32004,"message":"no"}}`), unknown},
	} {
		t.Run(name, func(t *testing.T) {
			var arrived atomic.Int32
			working := newFake(nil).streamable(nil)
			site := serve(t, intercept(working, "tools/call", func(w http.ResponseWriter, r *http.Request) {
				arrived.Add(1)
				c.handle(w, r)
			}))
			b := start(t, site.settings())
			b.now().Fails("s__echo", nil, c.want)
			equal(t, arrived.Load(), 1)
			site.set(working)
			b.now().Gives("s__echo", nil, "{}")
		})
	}
}

func TestDeadServerKeepsItsToolsAndComesBack(t *testing.T) {
	t.Parallel()
	f := newFake(nil)
	for _, handler := range []func() http.Handler{f.legacy, func() http.Handler { return f.streamable(nil) }} {
		site := serve(t, handler())
		b := start(t, site.settings())
		site.Listener.Close()
		site.CloseClientConnections()
		eventually(t, "it is found dead", func() bool { return b.hub.Status()[0].State == Failing })
		b.now().Fails("s__echo", nil, "unavailable, so nothing was done: dial tcp")
		equal(t, strings.Count(b.log.String(), "is down"), 1)

		listener, err := net.Listen("tcp", site.Listener.Addr().String())
		tooltest.Check(t, err)
		again := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler()}}
		again.Start()
		b.now().Gives("s__echo", nil, "{}")
		equal(t, b.hub.Status()[0].State, Connected)
		b.stop()
		again.Close()
	}
}

func TestSlowCallTimesOutAndIsCancelled(t *testing.T) {
	t.Parallel()
	f, cancelled := newFake(nil), make(chan struct{})
	f.add("slow", anyObject, func(ctx context.Context, _ string) *sdk.CallToolResult {
		<-ctx.Done()
		close(cancelled)
		return says("")
	})
	server := serve(t, f.streamable(nil)).settings()
	server.Timeout = time.Second
	b := start(t, server)
	b.now().Fails("s__slow", nil, "check before repeating it. Cause: it did not answer within 1s")
	<-cancelled
	b.now().Gives("s__echo", nil, "{}")
}

func TestConnectingTimesOut(t *testing.T) {
	t.Parallel()
	working := newFake(nil).streamable(nil)
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for _, handler := range []http.Handler{
		intercept(working, "initialize", hang),
		intercept(working, "tools/list", hang),
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				hang(w, r)
			} else {
				working.ServeHTTP(w, r)
			}
		}),
	} {
		server := serve(t, handler).settings()
		server.Timeout = 200 * time.Millisecond
		equal(t, start(t, server).hub.Status()[0].Reason, "it did not answer within 200ms")
	}
}

func TestHeadersGoOnlyToTheirServer(t *testing.T) {
	t.Parallel()
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") }))
	working, mux := newFake(nil).streamable(nil), http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/near", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "Bearer k")
		working.ServeHTTP(w, r)
	})
	address, headers := serve(t, mux).URL, map[string]string{"authorization": "Bearer k", "Accept": "text/html"}
	b := start(t, Server{Name: "away", URL: address + "/away", Headers: headers}, Server{Name: "near", URL: address + "/near", Headers: headers})
	has(t, b.hub.Status()[0].Reason, "not the address in its settings")
	b.now().Gives("near__echo", nil, "{}")
}
