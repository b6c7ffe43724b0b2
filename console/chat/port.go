package chat

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/await"
)

// listDelay gathers the changes to the list, of which every open page is told, and keeps them off a turn's path.
const listDelay = 250 * time.Millisecond

// A port is the console's [bus.Port]. It queues nothing for a page: it keeps what is
// being written, and notes for each page what to look at again. So a slow page holds up nobody.
type port struct {
	spool string

	mu       sync.Mutex
	drafts   map[string]*draft // by thread, in which one turn runs at a time
	watchers map[string]map[*watcher]bool
	listDue  bool
}

// A draft is a reply that a model has not finished.
type draft struct {
	task            bus.TaskID
	text, reasoning strings.Builder
	// failure is why the model is being tried again, until it says something.
	failure string
}

// A watcher is an open page.
type watcher struct {
	thread string
	nudged await.Bell
	// Guarded by the port's mu.
	stored, listed bool
}

// news is what a watcher has to look at.
type news struct {
	// stored says that the thread's rows may have changed, and listed that the list may have.
	stored, listed           bool
	task                     bus.TaskID
	text, reasoning, failure string
}

func newPort(spool string) *port {
	return &port{spool: spool, drafts: map[string]*draft{}, watchers: map[string]map[*watcher]bool{}}
}

func (p *port) Download(_ context.Context, attachment bus.Attachment, save func(io.Reader) error) error {
	file, err := os.OpenInRoot(p.spool, attachment.Ref)
	if err != nil {
		return errors.New("it is no longer kept")
	}
	defer file.Close()
	return save(file)
}

func (p *port) Wake(_ bus.ChatID, thread string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tell(thread, true)
	p.relist()
}

func (p *port) Observe(event bus.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d := p.drafts[event.Thread]
	if d != nil && d.task != event.Task {
		d = nil
	}
	switch event.Kind {
	case bus.TextDelta, bus.ReasoningDelta:
		if d == nil {
			d = &draft{task: event.Task}
			p.drafts[event.Thread] = d
		}
		if d.failure = ""; event.Kind == bus.TextDelta {
			d.text.WriteString(event.Text)
		} else {
			d.reasoning.WriteString(event.Text)
		}
		p.tell(event.Thread, false)
		return
	case bus.Concluding:
		return
	case bus.ModelRetry: // what the attempt has written is void
		p.drafts[event.Thread] = &draft{task: event.Task, failure: event.Text}
	case bus.RunStarted, bus.RunEnded:
		p.relist()
		fallthrough
	case bus.ReplyStarted, bus.ToolStarted, bus.ToolError: // what was written is now stored, or void
		if d != nil {
			delete(p.drafts, event.Thread)
		}
	}
	p.tell(event.Thread, true)
}

func (p *port) tell(thread string, stored bool) {
	for w := range p.watchers[thread] {
		w.stored = w.stored || stored
		w.nudged.Ring()
	}
}

func (p *port) relist() {
	if p.listDue || len(p.watchers) == 0 {
		return
	}
	p.listDue = true
	time.AfterFunc(listDelay, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.listDue = false
		for _, watchers := range p.watchers {
			for w := range watchers {
				w.listed = true
				w.nudged.Ring()
			}
		}
	})
}

func (p *port) watch(thread string) (_ *watcher, stop func()) {
	w := &watcher{thread: thread, nudged: await.NewBell(), stored: true, listed: true}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watchers[thread] == nil {
		p.watchers[thread] = map[*watcher]bool{}
	}
	p.watchers[thread][w] = true
	return w, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if delete(p.watchers[thread], w); len(p.watchers[thread]) == 0 {
			delete(p.watchers, thread)
		}
	}
}

// take comes before the store is read, so that a reply which is no longer a draft is found there.
func (p *port) take(w *watcher) news {
	p.mu.Lock()
	defer p.mu.Unlock()
	n := news{stored: w.stored, listed: w.listed}
	w.stored, w.listed = false, false
	if d := p.drafts[w.thread]; d != nil {
		n.task, n.text, n.reasoning, n.failure = d.task, d.text.String(), d.reasoning.String(), d.failure
	}
	return n
}
