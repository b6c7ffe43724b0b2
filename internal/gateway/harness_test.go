package gateway_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/pipe"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

// The gateway's clients are clones of the default transport, which here reaches
// only the in-memory servers that are listed under their made-up addresses.
var (
	servers  sync.Map
	lastPort atomic.Int32
)

func TestMain(m *testing.M) {
	self.Play(gateway.Roles...)
	time.Local = time.UTC
	http.DefaultTransport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if server, ok := servers.Load(address); ok {
			return server.(*pipe.Server).Dial(ctx, network, address)
		}
		return nil, syscall.ECONNREFUSED
	}
	os.Exit(m.Run())
}

func newAddress() string { return fmt.Sprint("127.0.0.1:", lastPort.Add(1)) }

// A world is a whole gateway between the two emulators, on synctest's clock.
type world struct {
	*testing.T
	telegram *telegram.Server
	model    *model.Server
	store    *store.Store
	dir      string
	gateway  *gateway.Gateway
	// config takes effect at the next start or apply.
	config config.Config
	// ada, the admin, and the members bob and cyd are in their direct chats.
	ada, bob, cyd person
	// stop shuts the gateway down gracefully.
	stop func()

	options         telegram.Options
	telegramAddress string
	provoked        []int           // the 4xx codes that the story causes on purpose
	read            map[place]int64 // the last message that the story has looked at

	mu     sync.Mutex
	cues   map[string][]model.Reply
	logged strings.Builder
}

// emptyDatabase spares each story the migrations.
var emptyDatabase = sync.OnceValue(func() []byte {
	dir, err := os.MkdirTemp("", "clawgate-empty-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	s, err := store.Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		panic(err)
	}
	s.Close()
	content, err := os.ReadFile(filepath.Join(dir, store.FileName))
	if err != nil {
		panic(err)
	}
	return content
})

// story runs test on a gateway that has started. The setups come before that.
func story(t *testing.T, test func(*world), setups ...func(*world)) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{dir: dir, telegramAddress: newAddress(), read: map[place]int64{}, cues: map[string][]model.Reply{}}
	if err := os.WriteFile(filepath.Join(dir, store.FileName), emptyDatabase(), 0o600); err != nil {
		t.Fatal(err)
	}
	w.store = storetest.Open(t, dir, w.logger())
	synctest.Test(t, func(t *testing.T) {
		defer w.store.Close()
		modelAddress := newAddress()
		w.T, w.config = t, stage.Settings("http://"+w.telegramAddress, "http://"+modelAddress)
		for _, setup := range setups {
			setup(w)
		}
		w.telegram, w.model = telegram.New(w.options), model.New(w.script)
		w.ada, w.bob, w.cyd = w.direct(stage.Admin, "Ada"), w.direct(2, "Bob"), w.direct(3, "Cyd")
		w.listen(w.telegramAddress, w.telegram)
		w.listen(modelAddress, w.model)
		w.start()
		defer w.audit()
		test(w)
	})
}

// stories runs a story for each of some named variants.
func stories[V any](t *testing.T, variants map[string]V, test func(*world, V), setups ...func(*world)) {
	t.Parallel()
	for name, variant := range variants {
		t.Run(name, func(t *testing.T) { story(t, func(w *world) { test(w, variant) }, setups...) })
	}
}

func withoutDrafts(w *world) { w.options.NoDrafts = true }

func withModel(change func(*llm.Config)) func(*world) {
	return func(w *world) {
		main := w.config.Models[config.MainModel]
		change(&main)
		w.config.Models[config.MainModel] = main
	}
}

// provoking lets Telegram answer with these errors.
func provoking(codes ...int) func(*world) { return func(w *world) { w.provoked = codes } }

func (w *world) listen(address string, handler http.Handler) {
	server := pipe.Serve(handler)
	servers.Store(address, server)
	w.Cleanup(server.Close)
}

// unplugTelegram drops Telegram's connections and refuses new ones.
func (w *world) unplugTelegram() (plugIn func()) {
	server, _ := servers.LoadAndDelete(w.telegramAddress)
	server.(*pipe.Server).Close()
	return func() { w.listen(w.telegramAddress, w.telegram) }
}

func (w *world) start() {
	settings, err := w.config.Resolve()
	w.check(err)
	g, err := gateway.New(w.store, w.dir, settings, gateway.Whole, w.logger())
	w.check(err)
	w.gateway = g
	ctx, cancel := context.WithCancel(w.Context())
	done := make(chan error)
	go func() { done <- g.Run(ctx) }()
	w.stop = sync.OnceFunc(func() {
		cancel()
		w.check(<-done)
		synctest.Wait()
	})
	synctest.Wait()
}

func (w *world) apply() {
	settings, err := w.config.Resolve()
	w.check(err)
	w.check(w.gateway.Apply(settings))
	synctest.Wait()
}

func (w *world) restart() {
	w.stop()
	w.start()
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// settle waits long enough for a quick turn and its paced messages.
func (w *world) settle() { w.wait(10 * time.Second) }

// audit ends every story with what must hold in all of them.
func (w *world) audit() {
	w.stop()
	for _, refusal := range w.model.Refusals() {
		w.Errorf("the model refused a request: %s", refusal)
	}
	for _, call := range w.telegram.Calls() {
		noDrafts := w.options.NoDrafts && call.Method == "sendMessageDraft"
		if call.Code/100 == 4 && !noDrafts && !slices.Contains(w.provoked, call.Code) {
			w.Errorf("Telegram answered %d to %s %.200v", call.Code, call.Method, call.Params)
		}
		w.wantNoSecret("a chat", fmt.Sprint(call.Params))
	}
	for _, request := range w.model.Requests() {
		w.wantNoSecret("a prompt", string(request.Body))
	}
	w.wantNoSecret("the log", w.log())
	w.lacks(w.log(), "level=ERROR")
	if w.Failed() {
		w.Logf("the gateway's log:\n%.4000s", w.log())
	}
}

// wantNoSecret looks for the start of each, so that one that was cut short is found too.
func (w *world) wantNoSecret(where, text string) {
	_, tokenKey, _ := strings.Cut(telegram.Token, ":")
	for _, secret := range []string{stage.APIKey, tokenKey} {
		if strings.Contains(text, secret[:12]) {
			w.Errorf("%s holds the secret %s", where, secret)
		}
	}
}

func (w *world) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logged.Write(line)
}

func (w *world) log() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.logged.String()
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) has(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%.300q is missing from %.1500q", part, text)
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.Errorf("%.300q should not be in %.1500q", part, text)
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if got, want := fmt.Sprint(got), fmt.Sprint(want); got != want {
		w.Fatalf("%s: got %.1500q, want %.1500q", what, got, want)
	}
}

func (w *world) writeFile(path, content string) {
	w.Helper()
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

// wantFile checks a file's content. One that does not exist counts as empty.
func (w *world) wantFile(path, want string) {
	w.Helper()
	content, _ := os.ReadFile(path)
	w.equal(path, string(content), want)
}

// outside returns a path that is in no workspace.
func (w *world) outside(name string) string { return filepath.Join(w.dir, "outside", name) }
