package discord

import (
	"cmp"
	"sync"

	"github.com/clawgate/clawgate/channels"
)

// health joins the problems of the socket and of the jobs into one report,
// so that one's recovery does not hide another's failure.
type health struct {
	sink channels.Sink

	mu     sync.Mutex
	socket error
	jobs   map[*job]error
}

func (h *health) ofSocket(problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.socket = problem
	h.report()
}

func (h *health) ofJob(j *job, problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case problem != nil:
		h.jobs[j] = problem
	case h.jobs[j] != nil:
		delete(h.jobs, j)
	default:
		return
	}
	h.report()
}

func (h *health) report() {
	problem := h.socket
	for _, ofJob := range h.jobs {
		problem = cmp.Or(problem, ofJob)
	}
	h.sink.Report(problem)
}
