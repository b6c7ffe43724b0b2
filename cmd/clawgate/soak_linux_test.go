package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	"golang.org/x/time/rate"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/platform"
)

var soakLength = flag.Duration("soak", 0, "run the soak in full, with 100,000 messages and 200 kills, over at least this long")

// A soakSize is the least that a soak does. It runs on until it has reached every figure.
type soakSize struct {
	length          time.Duration
	messages, kills int
	// chats is how many each platform has. A chat takes about one message a second, and is checked after each visit of so many.
	chats, visit int
	// longLives is how many of the gateway's lives last for a fifth of the messages, and looks how often each is measured.
	longLives, looks int
	fault            time.Duration // the longest that one lasts
	calm             time.Duration // how long the gateway is left alone before each reading
}

var (
	shortSoak = soakSize{length: 6 * time.Second, messages: 200, kills: 6, chats: 4, visit: 6, longLives: 1, looks: 2, fault: 400 * time.Millisecond, calm: 100 * time.Millisecond}
	fullSoak  = soakSize{messages: 100_000, kills: 200, chats: 28, visit: 16, longLives: 2, looks: 4, fault: 3 * time.Second, calm: 2 * time.Second}
)

// A soak is the crash test's work under every fault at once.
type soak struct {
	*scene
	soakSize
	venues  []venue
	token   string
	random  *rand.Rand
	working context.Context // ends if a patron fails

	alive     sync.RWMutex // see patron
	doors     sync.RWMutex // held for writing while no new message may be sent
	pace      *rate.Limiter
	enough    atomic.Bool
	modelDown atomic.Bool

	sent, repeats, unknown atomic.Int64
	planned                int64    // the messages of all stretches so far
	due                    []string // the faults that are yet to come in this round
	tally                  struct {
		sync.Mutex
		of map[string]int
	}
}

func (k *soak) count(what string) {
	k.tally.Lock()
	defer k.tally.Unlock()
	k.tally.of[what]++
}

// TestSoakLosesNothingAndDoesNotGrow takes its seed from -crash.seed.
func TestSoakLosesNothingAndDoesNotGrow(t *testing.T) {
	t.Parallel()
	k := &soak{soakSize: shortSoak, random: rand.New(rand.NewPCG(*crashSeed, 0))}
	if k.tally.of = map[string]int{}; *soakLength > 0 {
		k.soakSize = fullSoak
		k.length = *soakLength
	}
	k.pace = rate.NewLimiter(rate.Limit(float64(k.messages)/k.length.Seconds()), k.messages)
	k.pace.AllowN(time.Now(), k.messages) // it starts empty, and its size only makes up for delays
	k.scene, k.venues = across(t, k.moody(worker()), strings.Split(*crashOver, ",")...)
	main := k.Config.Models[config.MainModel]
	main.ContextWindow = 12_000 // a camera never starts afresh, so its history is summarised again and again
	aside := main
	aside.Model = "aside"
	k.Config.Models[config.MainModel], k.Config.Models["auxiliary"], k.Config.Console.Listen = main, aside, freeAddress(t)
	// A kill waits for each message that its platform would not offer again, so there are few of those at a time.
	patrons := slices.DeleteFunc(k.patrons(k.venues, k.chats, &k.alive), func(p *patron) bool { return !p.Traits().KeepsMessages && p.number%k.chats >= 5 })
	k.open(k.venues...)
	k.token = k.caller("soak").token

	began := time.Now()
	var group *errgroup.Group
	ctx, cancel := context.WithCancel(t.Context())
	group, k.working = errgroup.WithContext(ctx)
	defer func() { cancel(); _ = group.Wait() }() // its error is reported below
	for _, p := range patrons {
		if !p.ofDevices() {
			p.kinds = append(slices.Repeat(p.kinds, 3), "fail")
		}
		group.Go(func() error { return k.frequent(p) })
	}

	stretch, kills := k.messages*(5-k.longLives)/5/k.kills, 0
	for life := 1; life <= k.longLives; life++ {
		for ; kills < k.kills*life/k.longLives && k.working.Err() == nil; kills++ {
			k.endure(stretch, true)
		}
		k.liveLong(stretch)
		t.Logf("after %v: %d messages, %d kills", time.Since(began).Round(time.Second), k.sent.Load(), kills)
	}
	for ; (time.Since(began) < k.length || k.sent.Load() < int64(k.messages)) && k.working.Err() == nil; kills++ {
		k.endure(stretch, true)
	}
	k.enough.Store(true)
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	k.rest()

	if totals := k.totals(); totals.Questions+totals.Approvals+totals.Failed+totals.Parked > 0 {
		t.Errorf("there is left: %+v", totals)
	}
	for _, p := range patrons {
		k.tally.of["messages on "+p.Name()] += p.sent
	}
	t.Logf("seed %d: %v, %d messages, %d kills, %d outcomes reported as unknown, %d answers repeated where a platform cannot deduplicate; %v",
		*crashSeed, time.Since(began).Round(time.Second), k.sent.Load(), kills, k.unknown.Load(), k.repeats.Load(), k.tally.of)
}

// moody makes a model slow or broken now and then, in ways that another try mends.
func (k *soak) moody(work func(model.Request) model.Reply) func(model.Request) model.Reply {
	var calls atomic.Uint64
	musing := strings.Repeat("Let me think. ", 8)
	breakdowns := []model.Reply{
		{Status: http.StatusInternalServerError, Error: "the server had an error"},
		{Status: http.StatusTooManyRequests, Error: "slow down", RetryAfter: 300 * time.Millisecond},
		{Fault: model.Cut, Text: musing},
		{Fault: model.Drop, Text: musing, Pace: 200 * time.Millisecond}, // slow enough to be shown as a preview
	}
	return func(r model.Request) model.Reply {
		switch mood := rand.New(rand.NewPCG(*crashSeed, calls.Add(1))).IntN(200); {
		case k.modelDown.Load():
			return model.Reply{Status: http.StatusServiceUnavailable, Error: "overloaded", RetryAfter: k.fault}
		case r.Model == "aside":
			k.count("side calls")
			return model.Reply{Text: "Some work was done."}
		case mood < len(breakdowns):
			k.count("broken replies")
			return breakdowns[mood]
		case mood < 2*len(breakdowns):
			k.count("slow replies")
			reply := work(r)
			reply.After = k.fault
			return reply
		}
		return work(r)
	}
}

// frequent has a patron pay visit after visit. Each is checked and then cleared, so that the last costs no more than the first.
func (k *soak) frequent(p *patron) error {
	for !k.enough.Load() {
		err := p.work(k.working, func(n int) bool {
			_ = k.pace.Wait(k.working) // it fails only with the soak
			k.doors.RLock()
			defer k.doors.RUnlock()
			k.sent.Add(1)
			return n == k.visit-1 || k.enough.Load()
		})
		if err == nil && !p.ofDevices() {
			err = p.startAfresh(k.working)
		}
		if err != nil {
			return err
		}
		repeats, unknown := p.check()
		k.repeats.Add(int64(repeats))
		k.unknown.Add(int64(unknown))
		for _, file := range p.ledgers() {
			if err := os.Remove(file); err != nil {
				return err
			}
		}
		p.seat.Clear()
		p.jobs, p.answers = nil, map[job]string{}
	}
	return nil
}

// startAfresh begins a new conversation. Replies are in order, so once that is confirmed no earlier one can be repeated.
func (p *patron) startAfresh(ctx context.Context) error {
	confirmed := func() bool {
		_, since, _ := strings.Cut(transcript(p.seat), " "+string(p.jobs[len(p.jobs)-1])+"=")
		return strings.Contains(since, "This is a new conversation")
	}
	return p.reach(ctx, func() error {
		if p.seat.Say("/new"); p.wait(ctx, patience, confirmed) != nil {
			return fmt.Errorf("%s: /new is not confirmed; the chat ends with %s", p.Name(), lastOf(p.seat))
		}
		return nil
	})
}

// endure lets so many messages pass, with one fault among them, and may end in a kill, during the fault or after it.
func (k *soak) endure(messages int, kill bool) {
	k.planned += int64(messages) // a stretch that has run over shortens the next, but leaves time for its tasks to take a step
	target, during := max(k.planned, k.sent.Load()+int64(messages/3)), kill && k.random.IntN(3) == 0
	pass := func() {
		k.until("the messages have been sent", func() bool { return k.sent.Load() >= target || k.working.Err() != nil })
	}
	k.Model.Forget()
	if during {
		pass()
		k.alive.Lock() // first, since the fault may keep a message from being accepted
	}
	mend := k.strike()
	time.Sleep(time.Duration(k.random.Int64N(int64(k.fault))))
	if !during {
		mend()
		if pass(); !kill {
			return
		}
		k.alive.Lock()
		time.Sleep(time.Duration(k.random.IntN(50_000)) * time.Microsecond)
		mend = func() {}
	}
	k.revive(k.venues)
	k.alive.Unlock()
	mend()
	k.awaitPort() // a gateway that finds the disk full as it starts says so and exits
}

// strike begins the next fault. Each round has them all, in a new order.
func (k *soak) strike() (mend func()) {
	if len(k.due) == 0 {
		k.due = []string{"full disks", "model outages", "platform outages", "rate limits", "lost answers", "broken connections"}
		k.random.Shuffle(len(k.due), func(i, j int) { k.due[i], k.due[j] = k.due[j], k.due[i] })
	}
	fault := k.due[0]
	k.due = k.due[1:]
	k.count(fault)
	switch fault {
	case "full disks":
		k.limitFiles(16 << 10)
		return func() { k.limitFiles(unix.RLIM_INFINITY) }
	case "model outages":
		k.modelDown.Store(true)
		return func() { k.modelDown.Store(false) }
	}
	var ends []func()
	for _, v := range k.venues {
		ends = append(ends, upset(v, fault, k.fault))
	}
	return func() {
		for _, end := range ends {
			end()
		}
	}
}

// upset begins a fault on a platform that can have it.
func upset(v platform.Driver, fault string, wait time.Duration) (end func()) {
	switch traits := v.Traits(); {
	case fault == "broken connections" && traits.KeepsMessages:
		v.Disconnect()
	case !traits.RateLimits:
	case fault == "platform outages":
		return v.Outage()
	case fault == "rate limits":
		v.Throttle(wait)
	case fault == "lost answers":
		v.LoseAnswer()
	}
	return func() {}
}

// A footprint is what the gateway holds while it rests.
type footprint struct{ Goroutines, Descriptors, MiB int }

// liveLong keeps one process under every fault but the kill, and holds its last footprint to its first.
func (k *soak) liveLong(stretch int) {
	var seen []footprint
	between := k.messages / 5 / k.looks
	for began := k.sent.Load(); len(seen) < k.looks; seen = append(seen, k.footprint()) {
		for k.sent.Load() < began+int64((len(seen)+1)*between) && k.working.Err() == nil {
			k.endure(min(stretch, between), false)
		}
		if k.working.Err() != nil {
			return
		}
	}
	k.t.Logf("one life, after each %d messages: %+v", between, seen)
	// The store opens its readers as it needs them, and a socket may be reconnecting.
	const slack = 10
	first, last := seen[0], seen[k.looks-1]
	if last.Goroutines > first.Goroutines+slack || last.Descriptors > first.Descriptors+slack || last.MiB > first.MiB*5/4+8 {
		k.t.Errorf("the gateway has grown: %+v", seen)
	}
}

// footprint is the least of several readings, since what has leaked is in all. Idle connections
// are closed first: a pool's size only follows its busiest recent moment.
func (k *soak) footprint() footprint {
	k.doors.Lock()
	defer k.doors.Unlock()
	least := footprint{math.MaxInt, math.MaxInt, math.MaxInt}
	for range 3 { // a platform may hold a message for a moment
		k.rest()
		k.HangUp()
		for _, v := range k.venues {
			v.HangUp()
		}
		time.Sleep(k.calm)
		now := k.measure()
		least = footprint{min(least.Goroutines, now.Goroutines), min(least.Descriptors, now.Descriptors), min(least.MiB, now.MiB)}
	}
	return least
}

func (k *soak) measure() footprint {
	_, page := k.scrape(k.token)
	read := func(metric string) int {
		found := regexp.MustCompile(`(?m)^` + metric + ` (\d+)$`).FindStringSubmatch(page)
		if found == nil {
			k.t.Fatalf("/metrics has no %s: %s", metric, page)
		}
		value, _ := strconv.Atoi(found[1])
		return value
	}
	return footprint{read("go_goroutines"), read("process_open_fds"), read("process_resident_memory_anon_bytes") >> 20}
}
