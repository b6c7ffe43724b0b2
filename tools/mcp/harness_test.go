package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

type args = tooltest.Args

const anyObject = `{"type":"object"}`

func TestMain(m *testing.M) {
	self.Play(stdioServer)
	tooltest.Main(m)
}

// A bench is a running hub, with a registry that is made anew for each call, as in a turn.
type bench struct {
	*tooltest.Bench
	t    testing.TB
	hub  *Hub
	log  tail
	stop func()
}

func start(t testing.TB, servers ...Server) *bench {
	b := launch(t, servers...)
	b.hub.Await(t.Context(), "mcp")
	return b
}

// launch is start without the wait for connections.
func launch(t testing.TB, servers ...Server) *bench {
	b := &bench{Bench: tooltest.New(t), t: t}
	b.hub = New(servers, slog.New(slog.NewTextHandler(&b.log, nil)))
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- b.hub.Run(ctx) }()
	b.stop = sync.OnceFunc(func() {
		cancel()
		tooltest.Check(t, <-ended)
	})
	t.Cleanup(b.stop)
	return b
}

func (b *bench) tools() []*tools.Tool { return b.hub.Tools(b.t.Context(), b.Chat) }

func (b *bench) now() *tooltest.Bench {
	step := *b.Bench
	step.Registry = tools.NewRegistry(secret.Masker{}, append(b.tools(), b.hub.Tool())...)
	return &step
}

func (b *bench) names() string {
	var names []string
	for _, tool := range b.tools() {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func (b *bench) refuses(name, arguments, want string) {
	b.t.Helper()
	_, err := b.now().Registry.Prepare(name, arguments, b.Scope)
	has(b.t, fmt.Sprint(err), want)
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func has(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.1500q", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// A fake is a server on the SDK, whose tool echo returns its arguments and is counted.
type fake struct {
	*sdk.Server
	echoes atomic.Int32
}

func newFake(options *sdk.ServerOptions) *fake {
	f := &fake{Server: sdk.NewServer(&sdk.Implementation{Name: "fake"}, options)}
	f.add("echo", anyObject, func(_ context.Context, arguments string) *sdk.CallToolResult {
		f.echoes.Add(1)
		return says(arguments)
	})
	return f
}

func (f *fake) add(name, schema string, handle func(ctx context.Context, arguments string) *sdk.CallToolResult) {
	tool := &sdk.Tool{Name: name, InputSchema: json.RawMessage(schema), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}}
	f.AddTool(tool, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return handle(ctx, string(req.Params.Arguments)), nil
	})
}

func (f *fake) returns(name string, result *sdk.CallToolResult) {
	f.add(name, anyObject, func(context.Context, string) *sdk.CallToolResult { return result })
}

func says(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// streamable and legacy each return a handler that knows no session yet.
func (f *fake) streamable(options *sdk.StreamableHTTPOptions) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return f.Server }, options)
}

func (f *fake) legacy() http.Handler {
	return sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return f.Server }, nil)
}

// A site is an address on loopback whose handler can be replaced.
type site struct {
	*httptest.Server
	handler atomic.Pointer[http.Handler]
}

func serve(t testing.TB, handler http.Handler) *site {
	s := new(site)
	s.set(handler)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(s.Close)
	return s
}

func (s *site) set(handler http.Handler) { s.handler.Store(&handler) }

func (s *site) settings() Server { return Server{Name: "s", URL: s.URL} }

func (f *fake) start(t testing.TB) *bench { return start(t, serve(t, f.streamable(nil)).settings()) }

// stdioServer is a fake in a process of its own, which writes more than messages.
var stdioServer = self.Role{Name: "mcp-server", Main: func([]string) error {
	fmt.Println("[INFO] starting\n" + `{"level":"info"}`)
	f := newFake(nil)
	f.returns("env", says(strings.Join(os.Environ(), "\n")))
	f.add("crash", anyObject, func(context.Context, string) *sdk.CallToolResult {
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 10_000), "fatal: bad key", os.Getenv("KEY"))
		os.Exit(3)
		return nil
	})
	f.add("flood", anyObject, func(context.Context, string) *sdk.CallToolResult { return says(strings.Repeat("x", maxMessage)) })
	return f.Run(context.Background(), &sdk.StdioTransport{})
}}

func stdioSettings(t testing.TB) Server {
	program, err := os.Executable()
	tooltest.Check(t, err)
	return Server{
		Name: "s", Transport: Stdio, Command: program, Args: stdioServer.Command(t.Context()).Args[1:],
		Env: map[string]string{"KEY": tooltest.Secret, "GORACE": "atexit_sleep_ms=0"}, Secrets: []string{tooltest.Secret},
	}
}
