package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/store"
)

var (
	crashSeed = flag.Uint64("crash.seed", 1, "the seed of the crash test's work and kills")
	crashJobs = flag.Int("crash.jobs", 20, "the messages of each chat in the crash test")
)

// A job is one message of the crash test. Its name, such as "ask-3-7", says what
// the model must do for it, for which chat, and its place in that chat.
type job string

var jobName = regexp.MustCompile(`(say|write|ask|run)-\d+-\d+\b`)

func (j job) kind() string { return string(j[:strings.Index(string(j), "-")]) }

// worker is a model without memory: it does the first job of the turn that has no
// result yet, and once all have one, reports each as "name=outcome".
func worker(r model.Request) model.Reply {
	var jobs []job
	owner, outcome := map[string]job{}, map[job]string{}
	for _, m := range r.Open() {
		for _, call := range m.Calls {
			owner[call.ID] = job(jobName.FindString(call.Arguments))
		}
		switch j := owner[m.CallID]; {
		case m.Role == "user":
			for _, name := range jobName.FindAllString(m.Text, -1) {
				jobs = append(jobs, job(name))
			}
		case m.Role != "tool":
		case j.kind() == "ask":
			outcome[j] = m.Text
		case strings.Contains(m.Text, "outcome is unknown"):
			outcome[j] = "unknown"
		default:
			outcome[j] = "done"
		}
	}
	report := "finished"
	for _, j := range jobs {
		calls := map[string]model.Call{
			"write": model.Tool("append_file", map[string]any{"path": "effects", "content": j + "\n"}),
			"run":   model.Tool("run_command", map[string]any{"command": "echo " + j + " >> effects"}),
			"ask":   model.Tool("user_input", map[string]any{"question": "Question " + j + "?", "options": []string{"pressed"}}),
		}
		if call, ok := calls[j.kind()]; ok && outcome[j] == "" {
			return model.Reply{Calls: []model.Call{call}, After: 2 * time.Millisecond}
		}
		report += fmt.Sprintf(" %s=%s;", j, outcome[j])
	}
	return model.Reply{Text: report, After: 2 * time.Millisecond}
}

// A patron sends a chat's jobs, each once, and answers what the gateway asks, once.
type patron struct {
	chat    int64
	seat    telegram.Seat
	mention string
	random  *rand.Rand
	jobs    []job
	answers map[job]string
}

func (p *patron) work(ctx context.Context, platform *telegram.Server) error {
	for n := range *crashJobs {
		j := job(fmt.Sprintf("%s-%d-%d", []string{"say", "say", "write", "write", "ask", "run"}[p.random.IntN(6)], max(p.chat, -p.chat), n))
		p.jobs = append(p.jobs, j)
		p.seat.Say(p.mention + string(j))
		switch typed := p.random.IntN(2) == 0; j.kind() {
		case "ask":
			question, err := await(ctx, platform, p.seat, "Question "+string(j)+"?")
			if err != nil {
				return err
			}
			if p.answers[j] = "pressed"; typed {
				p.answers[j] = "typed"
				p.seat.Say(p.mention + "typed")
			} else {
				p.seat.Press(question, 0)
			}
		case "run":
			approval, err := await(ctx, platform, p.seat, "echo "+string(j)+" ")
			if err != nil {
				return err
			}
			if code, _, _ := strings.Cut(approval.Buttons[0][0].Data, ":"); typed {
				p.seat.Say("/approve " + code)
			} else {
				p.seat.Press(approval, 0)
			}
		default:
			if typed && n < *crashJobs-1 {
				continue // the next message comes on its heels
			}
		}
		if _, err := await(ctx, platform, p.seat, " "+string(j)+"="); err != nil {
			return err
		}
	}
	return nil
}

// check returns how many messages were repeated and how many outcomes unknown.
func (p *patron) check(s *scene) (repeats, unknown int) {
	var reports []string
	for _, m := range showing(p.seat, "finished ") {
		reports = append(reports, m.Text)
	}
	// The one known limit: a kill between a send and its record repeats that message.
	distinct := slices.Compact(slices.Clone(reports))
	all := strings.Join(distinct, "\n")
	var answered []job
	for _, name := range jobName.FindAllString(all, -1) {
		answered = append(answered, job(name))
	}
	if !slices.Equal(answered, p.jobs) {
		s.t.Errorf("chat %d was answered\n%v, want\n%v", p.chat, answered, p.jobs)
	}

	file, _ := os.ReadFile(s.workspace(p.chat, "effects"))
	effects := strings.Fields(string(file))
	for _, j := range p.jobs {
		times := len(slices.DeleteFunc(slices.Clone(effects), func(e string) bool { return e != string(j) }))
		told := func(outcome string) bool { return strings.Contains(all, fmt.Sprintf(" %s=%s;", j, outcome)) }
		switch kind := j.kind(); {
		case kind == "say":
		case kind == "ask":
			if !told(p.answers[j]) {
				s.t.Errorf("%s did not get the answer %q", j, p.answers[j])
			}
		case told("unknown") && times <= 1:
			unknown++
		case !told("done") || times != 1:
			s.t.Errorf("%s took effect %d times, and the chat was told:\n%s", j, times, all)
		}
	}
	return len(reports) - len(distinct), unknown
}

// TestKillsAtRandomInstantsLoseNothing fixes the work and the points of the kills by
// its seed. Where in the gateway each kill lands is up to the scheduler.
func TestKillsAtRandomInstantsLoseNothing(t *testing.T) {
	needShell(t)
	s := newScene(t, worker)
	var patrons []*patron
	for id := int64(1); id <= 10; id++ {
		p := &patron{chat: id, seat: s.member(id), random: rand.New(rand.NewPCG(*crashSeed, uint64(id))), answers: map[job]string{}}
		if id > 8 {
			p.chat, p.mention = -1000-id, telegram.Mention+" "
			p.seat = s.Telegram.Topic(p.chat, 7, telegram.User{ID: id, Name: "Member"})
		}
		patrons = append(patrons, p)
		s.Config.Channels.Telegram.Admins = append(s.Config.Channels.Telegram.Admins, channels.ID(fmt.Sprint(id)))
	}
	group, working := errgroup.WithContext(t.Context())
	for _, p := range patrons {
		group.Go(func() error { return p.work(working, s.Telegram) })
	}
	finished := make(chan error, 1)
	go func() { finished <- group.Wait() }()

	kills := 0
	for random := rand.New(rand.NewPCG(*crashSeed, 0)); working.Err() == nil; kills++ {
		s.start()
		// Each life lasts for some calls to the emulators, so that a slow machine changes little.
		calls := func() int { return len(s.Telegram.Calls()) + len(s.Model.Requests()) }
		target, deadline := calls()+random.IntN(25), time.Now().Add(time.Second)
		for calls() < target && time.Now().Before(deadline) {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		if kills%4 == 3 { // a task that dies six times in one step is rightly given up
			s.until("no task is left from earlier lives", func() bool {
				totals, err := store.Inspect(s.Dir)
				return err == nil && totals.Running+totals.Queued == 0
			})
		}
		s.Kill()
	}
	if err := <-finished; err != nil {
		t.Fatal(err)
	}
	s.start()
	s.settle()

	repeats, unknown := 0, 0
	for _, p := range patrons {
		r, u := p.check(s)
		if r > kills {
			t.Errorf("chat %d has %d repeats from %d kills", p.chat, r, kills)
		}
		repeats, unknown = repeats+r, unknown+u
	}
	if totals := s.totals(); totals.Questions+totals.Approvals+totals.Parked+totals.Failed > 0 || kills < 10 {
		t.Errorf("after %d kills there is left: %+v", kills, totals)
	}
	t.Logf("seed %d: %d messages, %d kills, %d answers repeated, %d outcomes reported as unknown",
		*crashSeed, len(patrons)**crashJobs, kills, repeats, unknown)
}
