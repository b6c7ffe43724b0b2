//go:build unix

package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

var nodeRounds = flag.Int("nodes.rounds", 1, "how often the test of several nodes goes through its faults")

// A cluster is a scene whose gateway is several nodes, each with its own way to PostgreSQL.
type cluster struct {
	*scene
	nodes []*node
}

// A node's scene shares the emulators, the data directory and the log.
type node struct {
	*scene
	name, port string
	link       *postgres.Link
}

func (s *scene) cluster(database string, size int) *cluster {
	s.database, s.Config.Database.URL, s.Config.Console.Listen = database, "${DATABASE}", "${PORT}"
	c := &cluster{scene: s}
	for i := range size {
		n := &node{name: fmt.Sprint("node", i), port: freeAddress(s.t), link: postgres.NewLink(s.t, database)}
		n.scene = &scene{Stage: s.Node(n.name, "DATABASE="+n.link.URL, "PORT="+n.port), t: s.t, admin: s.admin, database: database}
		s.t.Cleanup(n.Kill)
		n.start()
		c.nodes = append(c.nodes, n)
	}
	s.t.Cleanup(func() {
		if strings.Contains(s.Log(), postgres.Password) {
			s.t.Error("the log holds the database's password")
		}
	})
	c.awaitAll()
	return c
}

func (n *node) url(path string) string { return "http://" + n.port + path }

func (n *node) signal(signal syscall.Signal) {
	if err := syscall.Kill(n.PID(), signal); err != nil {
		n.t.Fatal(err)
	}
}

func (c *cluster) awaitAll() {
	c.t.Helper()
	for _, n := range c.nodes {
		c.until(n.name+" is ready", func() bool {
			response, err := http.Get(n.url("/readyz"))
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
		})
	}
}

// find waits for a node of which something holds.
func (c *cluster) find(what string, holds func(store.Node) bool) (found *node) {
	c.t.Helper()
	c.until("a node "+what, func() bool {
		return c.view(func(r store.Reader) error {
			seated, err := r.Nodes("telegram", "discord", "feishu", "maixcam", "xiaoyi")
			if i := slices.IndexFunc(seated, holds); i >= 0 {
				found = c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == seated[i].Name })]
			}
			return err
		}) == nil && found != nil
	})
	return found
}

func (c *cluster) serving(channel string) *node {
	return c.find("serves "+channel, func(n store.Node) bool { return slices.Contains(n.Holds, channel) })
}

func (c *cluster) running() *node {
	return c.find("runs a task", func(n store.Node) bool { return n.Running > 0 })
}

func (c *cluster) other(than *node) *node {
	return c.nodes[(slices.Index(c.nodes, than)+1)%len(c.nodes)]
}

func (c *cluster) awaitLoss(n *node) {
	c.until(n.name+" has lost its seat and its tasks", func() bool {
		var seated []store.Node
		err := c.view(func(r store.Reader) (err error) { seated, err = r.Nodes(); return err })
		return err == nil && !slices.ContainsFunc(seated, func(other store.Node) bool { return other.Name == n.name })
	})
}

// A fault strikes a node, and returns how to mend it.
type fault struct {
	name   string
	strike func(*node) (mend func())
}

var (
	kill   = fault{"kill", func(n *node) func() { n.Kill(); return n.start }}
	freeze = fault{"freeze", func(n *node) func() { n.signal(syscall.SIGSTOP); return func() { n.signal(syscall.SIGCONT) } }}
	cut    = fault{"partition", func(n *node) func() { n.link.Cut(); return n.link.Heal }}
	stop   = fault{"stop", func(n *node) func() {
		if err := n.Stop(syscall.SIGTERM); err != nil {
			n.t.Errorf("%s stopped with %v", n.name, err)
		}
		return n.start
	}}
)

// TestNodesLoseNothingThroughEveryFault strikes the nodes that serve the channels, in a seeded order, under the crash test's work and a job.
func TestNodesLoseNothingThroughEveryFault(t *testing.T) {
	t.Parallel()
	server, work := postgres.Start(t), worker()
	s, venues := across(t, func(r model.Request) model.Reply {
		if last := r.Last().Text; strings.Contains(last, "call cron") || strings.Contains(last, "Scheduled") {
			return obedient(r)
		}
		reply := work(r)
		reply.After = 100 * time.Millisecond // so that faults meet tasks that run
		return reply
	}, "telegram", "discord", "feishu")
	patrons := s.patrons(venues, 4, new(sync.RWMutex))
	s.configure(venues[1], 5)
	c := s.cluster(server.Database(t), 3)
	clock := venues[1].Direct(5)
	clock.Say(order("cron", object{"action": "add", "kind": "reminder", "message": "tick", "every_seconds": 4 * *nodeRounds}))
	venues[1].expect(clock, "Scheduled")

	var enough atomic.Bool
	group, working := errgroup.WithContext(t.Context())
	for _, p := range patrons {
		group.Go(func() error {
			return p.work(working, func(int) bool { time.Sleep(700 * time.Millisecond); return enough.Load() })
		})
	}
	crash := fault{"crash of PostgreSQL", func(*node) func() { server.Crash(t); time.Sleep(time.Second); server.Resume(t); return nil }}
	random := rand.New(rand.NewPCG(*crashSeed, 0))
	for range *nodeRounds {
		faults := []fault{kill, freeze, cut, stop, crash}
		for _, i := range random.Perm(len(faults)) {
			time.Sleep(time.Duration(500+random.IntN(1000)) * time.Millisecond)
			victim := c.serving(venues[random.IntN(len(venues))].Name())
			t.Logf("%s %s: %s", time.Now().Format(time.TimeOnly), faults[i].name, victim.name)
			if mend := faults[i].strike(victim); mend != nil {
				c.awaitLoss(victim)
				time.Sleep(time.Duration(random.IntN(4000)) * time.Millisecond)
				mend()
			}
			c.awaitAll()
		}
	}
	enough.Store(true)
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	s.rest()

	messages, repeats, unknown := 0, 0, 0
	for _, p := range patrons {
		r, u := p.check()
		messages, repeats, unknown = messages+len(p.jobs), repeats+r, unknown+u
	}
	ticks := 0
	s.until("the chat has one reminder for each time at which the job fired", func() bool {
		times := map[store.Instant]bool{}
		err := s.view(func(r store.Reader) error {
			firings, err := r.Firings(1, store.FiringsKept)
			for _, f := range firings {
				if f.Status == store.FiringSucceeded {
					times[f.DueAt] = true
				}
			}
			return err
		})
		ticks = len(holding(clock, "tick")) - 1 // the first says that it is scheduled
		return err == nil && ticks > 0 && ticks == len(times)
	})
	if totals := s.totals(); totals.Questions+totals.Approvals+totals.Failed > 0 || repeats > messages/10 {
		t.Errorf("%d answers were repeated, and there is left: %+v", repeats, totals)
	}
	t.Logf("seed %d: %d messages, %d outcomes reported as unknown, %d answers repeated, %d firings", *crashSeed, messages, unknown, repeats, ticks)
}

func TestThawedNodeCannotWriteForItsTask(t *testing.T) {
	t.Parallel()
	thawed := make(chan struct{})
	c := newScene(t, model.Replies(
		model.Reply{Hold: thawed, Calls: []model.Call{model.Tool("write_file", object{"path": "stale", "content": "x"})}},
		model.Reply{Text: "from the second node"},
	)).cluster(postgres.Database(t), 2)
	c.admin.Say("hello")
	c.asked(1)
	frozen := c.running()
	thaw := freeze.strike(frozen)
	close(thawed) // its answer waits in its socket
	c.expect(c.admin, "from the second node")
	thaw()
	c.until("it is back", func() bool { return strings.Contains(c.Log(), "has a seat among the nodes again") })
	c.awaitAll()
	c.rest()
	stop.strike(frozen)
	if _, err := os.Stat(c.workspace(1, "stale")); err == nil || len(c.admin.Messages()) != 1 || len(c.Model.Requests()) != 2 {
		t.Errorf("the file: %v; the chat: %+v; %d calls of the model", err, c.admin.Messages(), len(c.Model.Requests()))
	}
	if strings.Contains(c.Log(), "a task failed") {
		t.Error("the loss of the task is logged as its failure")
	}
}

func TestAnyNodeServesWhatAnotherRuns(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, func(r model.Request) model.Reply {
		switch said := r.Last().Text; {
		case strings.HasSuffix(said, "stall"):
			return model.Reply{Text: "so far", Fault: model.Stall}
		case strings.HasSuffix(said, "hold"):
			return model.Reply{Hold: release, Calls: []model.Call{model.Tool("list_dir", object{"path": "."})}}
		}
		return obedient(r)
	})
	s.Config.Limits.ParallelTasks = 1
	c := s.cluster(postgres.Database(t), 2)
	callerAt := func(n *node, token string) caller {
		at := *n.Stage
		at.Config.Console.Listen = n.port
		return caller{scene: &scene{Stage: &at, t: t}, ctx: t.Context(), token: token}
	}
	token := c.nodes[0].caller("script", "--admin").token
	c.until("the other node knows the token", func() bool { return callerAt(c.nodes[1], token).get("/v1/models").status == http.StatusOK })

	// While one node's only place is taken, the other runs everything, whichever is asked.
	c.admin.Say("hold")
	c.asked(1)
	busy := c.running()
	idle := c.other(busy)
	if content, _ := callerAt(busy, token).stream("ann", "hello").streamed(); !strings.Contains(content, "echo: hello") {
		t.Errorf("the stream held %q", content)
	}
	callerAt(busy, token).says("ann", command("echo approved"), "Approval needed")
	callerAt(idle, token).says("ann", "/approve", "approved")

	stalled := later(func() response { return callerAt(busy, token).chat("bo", "stall") })
	c.asked(5)
	callerAt(busy, token).says("bo", "/stop", "Stopped")
	<-stalled
	callerAt(busy, token).says("bo", "hello", "echo: hello") // so the stopped run has left its place

	c.admin.Say("and more")
	c.until("the message is queued", func() bool { return c.totals().Queued == 1 })
	close(release)
	c.expect(c.admin, "echo: and more")
	if steered := c.Model.Requests()[6]; len(steered.Open()) < 4 {
		t.Errorf("the message did not join the turn: %+v", steered.Open())
	}

	status := idle.cli("status")
	if !strings.Contains(status, "node0") || !strings.Contains(status, "node1") || strings.Count(status, "serves telegram") != 1 {
		t.Errorf("status says %s", status)
	}
	if diagnosis, _ := idle.Command("doctor").Output(); !strings.Contains(string(diagnosis), "node "+busy.name) {
		t.Errorf("doctor says %s", diagnosis)
	}
	idle.cli("token", "revoke", "script")
	c.until("the token is refused", func() bool { return callerAt(busy, token).get("/v1/models").status == http.StatusUnauthorized })
}

func TestNodeOnAnotherVolumeIsRefused(t *testing.T) {
	t.Parallel()
	c := newScene(t, obedient).cluster(postgres.Database(t), 1)
	first := c.nodes[0]
	refused := func(want string, env ...string) {
		t.Helper()
		other := &scene{Stage: c.Node("", first.Env...), t: t}
		other.Env = append(other.Env, append(env, "PORT=127.0.0.1:0")...)
		other.says(false, want, "gateway")
	}
	refused("named node0 is running already", "CLAWGATE_NODE=node0")

	elsewhere := t.TempDir()
	shell := func(script string) {
		if output, err := exec.Command("sh", "-ec", script, "sh", c.Dir, elsewhere).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	shell(`cp "$1/config.json" "$2"`)
	refused("is not the volume that this database's files are on", "CLAWGATE_DATA_DIR="+elsewhere)
	shell(`cp -R "$1/workspaces" "$2"`)
	refused("mount it there", "CLAWGATE_DATA_DIR="+elsewhere)
	shell(`cd "$1/run/node0"; cp node.lock copy; mv copy node.lock`) // as in a copy of the volume at the same path
	refused("is not the volume that the node node0 is using")
}

func TestCamerasAndXiaoyiFollowTheirChannelThereAndBack(t *testing.T) {
	t.Parallel()
	s, venues := across(t, new(trial).script, "maixcam", "xiaoyi")
	c := s.cluster(postgres.Database(t), 2)
	exchange := func(cue string) {
		t.Helper()
		for _, v := range venues {
			c.serving(v.Name())
			c.awaitAll()
			c.until(v.Name()+" is connected", v.Connected)
			v.Direct(1).Say(cue)
			v.expect(v.Direct(1), "heard "+cue)
		}
		c.rest()
	}
	exchange("cue-1")
	first := c.serving("maixcam")
	for i, n := range []*node{first, c.other(first)} { // so the first's adapters run a second time
		seats := strings.Count(c.Log(), "has a seat among the nodes again")
		n.link.Filter(func([]byte, bool) bool { return false })
		n.link.Break()
		for _, v := range venues {
			c.find("takes over "+v.Name(), func(other store.Node) bool { return other.Name != n.name && slices.Contains(other.Holds, v.Name()) })
		}
		if status := n.cli("status"); !strings.Contains(status, "PostgreSQL is unavailable") || strings.Contains(status, "Chats") {
			t.Errorf("without a database, status says %s", status)
		}
		n.link.Filter(nil)
		c.until(n.name+" is back", func() bool { return strings.Count(c.Log(), "has a seat among the nodes again") > seats })
		exchange(fmt.Sprint("cue-", i+2))
	}
}

func TestToolThatCannotReadTheStoreIsRunAgain(t *testing.T) {
	t.Parallel()
	c := newScene(t, obedient).cluster(postgres.Database(t), 1)
	var refused atomic.Int32
	c.nodes[0].link.Filter(func(data []byte, toServer bool) bool {
		return !toServer || !bytes.Contains(data, []byte("FROM usage_totals WHERE TRUE")) || refused.Add(1) > 3 // the driver tries three connections
	})
	c.admin.Say(order("query_token_usage", object{"type": "today"}))
	if result := c.expect(c.admin, "result:").Text; strings.Contains(result, "Error") || refused.Load() < 4 {
		t.Errorf("after %d attempts the model was told %q", refused.Load(), result)
	}
}

func TestPreviewThatCannotBeRecordedIsTakenBack(t *testing.T) {
	t.Parallel()
	flowing := model.Reply{Text: strings.Repeat("so far so good, ", 300), Pace: 300 * time.Millisecond} // a preview that is dropped gets another chance
	s, venues := across(t, model.Replies(flowing), "discord")
	c, chat := s.cluster(postgres.Database(t), 1), venues[0].Direct(1)
	var away atomic.Bool
	c.nodes[0].link.Filter(func(data []byte, _ bool) bool {
		if bytes.Contains(data, []byte(`INTO "previews"`)) && len(holding(chat, "so far")) > 0 {
			away.Store(true)
		}
		return !away.Load()
	})
	chat.Say("hello")
	c.until("PostgreSQL is lost with a preview on show", away.Load)
	c.until("the preview is gone", func() bool { return len(chat.Messages()) == 0 })
}

func TestCallThatAStoppingNodeHasNotBegunIsMadeByTheNext(t *testing.T) {
	t.Parallel()
	c := newScene(t, obedient).cluster(postgres.Database(t), 1)
	n, file := c.nodes[0], c.workspace(1, "ledger")
	s, err := store.OpenPostgres(t.Context(), c.database, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	seated, leave := context.WithCancel(t.Context())
	defer leave()
	seat, err := s.TakeSeat(seated, store.Node{ID: 1, Name: n.name})
	if err == nil {
		_, err = seat.Hold(strings.ToLower(file)) // so the call is announced, and then waits
	}
	if err != nil {
		t.Fatal(err)
	}
	var waits atomic.Bool
	n.link.Filter(func(data []byte, _ bool) bool {
		waits.CompareAndSwap(false, bytes.Contains(data, []byte(strings.ToLower(file))))
		return true
	})
	c.admin.Say(order("append_file", object{"path": "ledger", "content": "once"}))
	c.until("the call waits for its file", waits.Load)
	start := stop.strike(n)
	leave()
	start()
	result := c.expect(c.admin, "result:").Text
	if written, _ := os.ReadFile(file); string(written) != "once" {
		t.Errorf("the file holds %q, and the model was told %q", written, result)
	}
}
