package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
	"github.com/clawgate/clawgate/internal/gateway"
)

var (
	crashSeed = flag.Uint64("crash.seed", 1, "the seed of the crash test's work and kills")
	crashJobs = flag.Int("crash.jobs", 12, "the messages of each chat in the crash test")
	crashOver = flag.String("crash.over", "telegram,feishu,discord,maixcam,xiaoyi", "the adapters in the crash test")
)

// A job is one message of the crash test. Its name, such as "ask-3-7", says what
// the model must do for it, for which chat, and its place in that chat.
type job string

var jobName = regexp.MustCompile(`(say|write|ask|run|fail)-\d+-\d+\b`)

func (j job) kind() string { return string(j[:strings.Index(string(j), "-")]) }

// ledger names the file in which the jobs of one chat leave their effects.
func (j job) ledger() string { return "effects-" + strings.Split(string(j), "-")[1] }

// worker is a model without memory: it does the first job of the turn that has no result yet, and once
// all have one, reports each as "name=outcome#serial;". It refuses a "fail" job, with the report as its error.
func worker() func(model.Request) model.Reply {
	var serials atomic.Int64
	return func(r model.Request) model.Reply {
		var jobs []job
		owner, outcome := map[string]job{}, map[job]string{}
		for _, m := range r.Open() {
			for _, call := range m.Calls {
				owner[call.ID] = job(jobName.FindString(call.Arguments))
			}
			switch j := owner[m.CallID]; {
			case m.Role == "user":
				for _, name := range slices.Compact(jobName.FindAllString(m.Text, -1)) {
					jobs = append(jobs, job(name))
				}
			case m.Role != "tool":
			case j.kind() == "ask":
				outcome[j] = m.Text
			case strings.Contains(m.Text, "outcome is unknown"), strings.Contains(m.Text, "Stopped before it finished"):
				outcome[j] = "unknown"
			default:
				outcome[j] = "done"
			}
		}
		report, serial := "finished", serials.Add(1)
		for i, j := range jobs {
			if j.kind() == "fail" {
				if i == len(jobs)-1 {
					return model.Reply{Status: http.StatusBadRequest, Error: fmt.Sprintf("refused %s=refused#%d; for good", j, serial)}
				}
				continue // an earlier turn's, which has no answer
			}
			calls := map[string]model.Call{
				"write": model.Tool("append_file", map[string]any{"path": j.ledger(), "content": j + "\n"}),
				"run":   model.Tool("run_command", map[string]any{"command": fmt.Sprint("echo ", j, " >> ", j.ledger())}),
				"ask":   model.Tool("user_input", map[string]any{"question": "Question " + j + "?", "options": []string{"pressed"}}),
			}
			if call, ok := calls[j.kind()]; ok && outcome[j] == "" {
				return model.Reply{Calls: []model.Call{call}, After: 2 * time.Millisecond}
			}
			report += fmt.Sprintf(" %s=%s#%d;", j, outcome[j], serial)
		}
		return model.Reply{Text: report, After: 2 * time.Millisecond}
	}
}

// A patron sends a chat's jobs, each once, and answers what the gateway asks.
type patron struct {
	venue
	scene   *scene
	number  int
	seat    platform.Seat
	random  *rand.Rand
	alive   *sync.RWMutex // held for writing from a kill to the next start
	kinds   []string      // of which it picks its jobs
	sent    int
	jobs    []job // since the chat was last cleared
	answers map[job]string
}

// reach runs send once a message can get through. Where the platform drops what is sent while the gateway
// is down, no promise covers the message until it is accepted, so kills wait until send returns.
func (p *patron) reach(ctx context.Context, send func() error) error {
	if !p.Traits().KeepsMessages {
		p.alive.RLock()
		defer p.alive.RUnlock()
		if err := p.wait(ctx, patience, p.Connected); err != nil {
			return fmt.Errorf("%s: the gateway does not connect: %w", p.Name(), err)
		}
	}
	return send()
}

// say sends text that is about a job.
func (p *patron) say(ctx context.Context, j job, text string) error {
	if p.Traits().KeepsMessages {
		p.seat.Say(text)
		return nil
	}
	return p.reach(ctx, func() error {
		heard := p.scene.Model.Expect(string(j))
		p.seat.Say(text)
		select {
		case <-heard:
		case <-ctx.Done():
		case <-time.After(patience):
			return fmt.Errorf("%s: %q never reached the model; the chat ends with %s", p.Name(), text, lastOf(p.seat))
		}
		return ctx.Err()
	})
}

// settle answers a job's prompt by its first button, or by typing.
func (p *patron) settle(ctx context.Context, j job, prompt platform.Message, typed string) error {
	if !p.Traits().Buttons || p.random.IntN(2) == 0 {
		p.answers[j] = typed
		return p.say(ctx, j, typed)
	}
	p.answers[j] = "pressed"
	reported := func() bool { return len(holding(p.seat, " "+string(j)+"=")) > 0 }
	// Someone whose press fails, as it does on some platforms while the gateway is down, presses again.
	for p.seat.Press(prompt, 0); !p.Traits().KeepsPresses && ctx.Err() == nil && p.wait(ctx, time.Second, reported) != nil; {
		p.seat.Press(prompt, 0)
	}
	return nil
}

// work sends jobs until one is the last.
func (p *patron) work(ctx context.Context, isLast func(n int) bool) error {
	for n, last := 0, false; !last; n++ {
		last = isLast(n)
		j := job(fmt.Sprintf("%s-%d-%d", p.kinds[p.random.IntN(len(p.kinds))], p.number, p.sent))
		if j.kind() == "fail" && n > 0 { // or it would take the last job down with it
			if _, err := p.await(ctx, p.seat, " "+string(p.jobs[len(p.jobs)-1])+"="); err != nil {
				return err
			}
		}
		p.jobs, p.sent = append(p.jobs, j), p.sent+1
		err := p.say(ctx, j, string(j))
		var prompt platform.Message
		switch {
		case err != nil:
		case j.kind() == "ask":
			if prompt, err = p.await(ctx, p.seat, "Question "+string(j)+"?"); err == nil {
				err = p.settle(ctx, j, prompt, "typed")
			}
		case j.kind() == "run":
			if prompt, err = p.await(ctx, p.seat, "echo "+string(j)+" "); err == nil {
				err = p.settle(ctx, j, prompt, regexp.MustCompile(`/approve \w+`).FindString(prompt.Text))
			}
		case j.kind() != "fail" && p.random.IntN(2) == 0 && !last:
			continue // the next message comes on its heels
		}
		if err == nil {
			_, err = p.await(ctx, p.seat, " "+string(j)+"=")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check returns how many reports were repeated, and how many outcomes were unknown.
func (p *patron) check() (repeats, unknown int) {
	var answered []job
	reports, outcomes := map[job]string{}, map[job]string{}
	for _, found := range regexp.MustCompile(`(\S+)=([^#]*)#\d+;`).FindAllStringSubmatch(transcript(p.seat), -1) {
		switch j := job(found[1]); {
		case reports[j] == "":
			answered, reports[j], outcomes[j] = append(answered, j), found[0], found[2]
		case reports[j] == found[0] && !p.Traits().Idempotent: // the one known limit: a kill between a send and its record
			repeats++
		default:
			p.t.Errorf("%s: %s was answered again, with %s", p.Name(), reports[j], found[0])
		}
	}
	if !slices.Equal(answered, p.jobs) {
		p.t.Errorf("%s: the answers are to\n%v, want\n%v", p.Name(), answered, p.jobs)
	}

	times := map[job]int{}
	for _, file := range p.ledgers() {
		effects, _ := os.ReadFile(file)
		for name := range strings.FieldsSeq(string(effects)) {
			times[job(name)]++
		}
	}
	for _, j := range p.jobs {
		switch kind := j.kind(); {
		case kind == "say" || kind == "fail":
		case kind == "ask":
			if outcomes[j] != p.answers[j] {
				p.t.Errorf("%s got the answer %q, want %q", j, outcomes[j], p.answers[j])
			}
		case outcomes[j] == "unknown" && times[j] <= 1:
			unknown++
		case outcomes[j] != "done" || times[j] != 1:
			p.t.Errorf("%s took effect %d times, and was reported as %q", j, times[j], outcomes[j])
		}
	}
	return repeats, unknown
}

// ledgers finds the file of the patron's effects, if there is one.
func (p *patron) ledgers() []string {
	files, _ := filepath.Glob(filepath.Join(gateway.Workspaces(p.scene.Dir), p.Name()+"-*", p.jobs[0].ledger()))
	return files
}

// patrons makes so many on each venue, who are its admins.
func (s *scene) patrons(venues []venue, each int, alive *sync.RWMutex) (patrons []*patron) {
	for _, v := range venues {
		v.Lenient()
		s.configure(v, each)
		for person := 1; person <= each; person++ {
			p := &patron{venue: v, scene: s, number: len(patrons), seat: v.Direct(person), alive: alive, answers: map[job]string{}}
			if p.random = rand.New(rand.NewPCG(*crashSeed, uint64(1+p.number))); person == each && v.Traits().Groups {
				p.seat = v.Group(1, 1, person)
			}
			if p.kinds = []string{"say", "say", "write", "write"}; !v.ofDevices() {
				p.kinds = append(p.kinds, "ask", "run")
			}
			patrons = append(patrons, p)
		}
	}
	return patrons
}

// revive kills the gateway and starts it again.
func (s *scene) revive(venues []venue) {
	s.Kill()
	for _, v := range venues {
		s.until("the platform has noticed", func() bool { return v.Traits().KeepsMessages || !v.Connected() })
	}
	s.start()
}

// TestKillsAtRandomInstantsLoseNothing runs all channels at once. Its seed fixes the
// work and the points of the kills; where in the gateway each lands is up to the scheduler.
func TestKillsAtRandomInstantsLoseNothing(t *testing.T) {
	needShell(t)
	s, venues := across(t, worker(), strings.Split(*crashOver, ",")...)
	var alive sync.RWMutex
	patrons := s.patrons(venues, 4, &alive)
	s.open(venues...)
	group, working := errgroup.WithContext(t.Context())
	for _, p := range patrons {
		group.Go(func() error { return p.work(working, func(n int) bool { return n == *crashJobs-1 }) })
	}
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()

	kills := 0
	for random := rand.New(rand.NewPCG(*crashSeed, 0)); working.Err() == nil; kills++ {
		// Each life lasts for some calls to the model, so that a slow machine changes little.
		target, deadline := len(s.Model.Requests())+random.IntN(12), time.Now().Add(2*time.Second)
		for len(s.Model.Requests()) < target && time.Now().Before(deadline) && working.Err() == nil {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		if kills%4 == 3 { // a task that dies six times in one step is rightly given up
			s.until("no task is left from earlier lives", func() bool { totals := s.totals(); return totals.Running+totals.Queued == 0 })
		}
		alive.Lock()
		s.revive(venues)
		alive.Unlock()
	}
	if err := <-finished; err != nil {
		t.Fatal(err)
	}
	s.rest()

	repeats, unknown := map[string]int{}, 0
	for _, p := range patrons {
		r, u := p.check()
		repeats[p.Name()], unknown = repeats[p.Name()]+r, unknown+u
	}
	if totals := s.totals(); totals.Questions+totals.Approvals+totals.Failed > 0 || kills < 5 {
		t.Errorf("after %d kills there is left: %+v", kills, totals)
	}
	t.Logf("seed %d: %d messages, %d kills, %d outcomes reported as unknown, answers repeated: %v",
		*crashSeed, len(patrons)**crashJobs, kills, unknown, repeats)
}
