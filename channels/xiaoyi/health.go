package xiaoyi

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/clawgate/clawgate/channels"
)

var errNotTried = errors.New("not tried yet")

// health makes one report of the sockets and the store. One working socket is enough.
type health struct {
	sink channels.Sink
	log  *slog.Logger

	mu    sync.Mutex
	links []error
	store error
}

func newHealth(sink channels.Sink, log *slog.Logger, links int) *health {
	return &health{sink: sink, log: log, links: slices.Repeat([]error{errNotTried}, links)}
}

func (h *health) ofLink(index int, problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	was := h.links[index]
	h.links[index] = problem
	if problem != nil && len(h.links) > 1 && (was == nil || errors.Is(was, errNotTried)) {
		h.log.Info("one of the Xiaoyi sockets is down, and is dialled again", "error", problem)
	}
	h.report()
}

func (h *health) ofStore(problem error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if problem != nil || h.store != nil {
		h.store = problem
		h.report()
	}
}

// report speaks for all the sockets by the first, as the others are its backups.
func (h *health) report() {
	if slices.Contains(h.links, nil) {
		h.sink.Report(h.store)
	} else if !errors.Is(h.links[0], errNotTried) {
		h.sink.Report(cmp.Or(h.store, h.links[0]))
	}
}
