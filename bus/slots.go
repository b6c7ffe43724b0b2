package bus

import (
	"sync"

	"github.com/clawgate/clawgate/store"
)

// slots shares the right to run between people. When all are taken, people get
// the freed ones in turn, however many conversations each has waiting. It holds
// nothing that a restart cannot rebuild from the queued tasks.
type slots struct {
	mu      sync.Mutex
	opened  bool
	limit   int
	taken   int
	rota    []PersonID // those who wait, the next to be served first
	waiting map[PersonID][]store.ConversationID
	listed  map[store.ConversationID]bool
}

func newSlots() *slots {
	return &slots{waiting: map[PersonID][]store.ConversationID{}, listed: map[store.ConversationID]bool{}}
}

// want lists a conversation as ready to run a person's task.
func (s *slots) want(ready store.Backlog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed[ready.ConversationID] {
		return
	}
	s.listed[ready.ConversationID] = true
	if len(s.waiting[ready.Requester]) == 0 {
		s.rota = append(s.rota, ready.Requester)
	}
	s.waiting[ready.Requester] = append(s.waiting[ready.Requester], ready.ConversationID)
}

// take gives a free slot to the conversation whose turn it is.
func (s *slots) take() (store.Backlog, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.opened || s.taken >= s.limit || len(s.rota) == 0 {
		return store.Backlog{}, false
	}
	s.taken++
	if s.rota[0] == background {
		s.rota = append(s.rota[1:], background)
	}
	person := s.rota[0]
	next, rest := s.waiting[person][0], s.waiting[person][1:]
	delete(s.listed, next)
	s.rota = s.rota[1:]
	if len(rest) == 0 {
		delete(s.waiting, person)
	} else {
		s.waiting[person], s.rota = rest, append(s.rota, person)
	}
	return store.Backlog{ConversationID: next, Requester: person}, true
}

// give frees a slot, and reports whether anyone waits for one.
func (s *slots) give() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	return len(s.rota) > 0
}

// resize sets the number of slots. Those that are taken beyond it lapse as they are freed.
func (s *slots) resize(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
}

// open lets slots be taken.
func (s *slots) open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = true
}
