package privacy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/await"
	"github.com/clawgate/clawgate/store"
)

// erase is the work of a [store.TaskErase]. Files go first, as only the rows say which are the person's.
func (p privacy) erase(ctx context.Context, job agent.Job) error {
	if err := job.AwaitStopped(ctx); err != nil {
		return err
	}
	footprint, err := p.store.FootprintOf(job.Task)
	if err != nil {
		return fmt.Errorf("find a person's data: %w", err)
	}
	leftovers := p.removeFiles(footprint)
	err = p.store.Erase(footprint, func(change func(*store.Tx) error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return job.Commit(bus.Change{Also: func(tx *store.Tx, _ *bus.Change) error { return change(tx) }})
	})
	if err != nil {
		return err
	}
	job.ForgetHistory()
	if leftovers = errors.Join(leftovers, p.scrubber.scrub(ctx)); ctx.Err() != nil {
		return ctx.Err()
	}
	if leftovers != nil {
		p.log.Error("an erasure has left something on the disk", "task", job.Task.ID, "error", leftovers)
		notice := p.say("I have erased your records, but some of your data may be left on the disk. Tell the operator, whose log has the cause, and then send /erase again.")
		return job.Commit(bus.Change{End: store.TaskFailed, Send: []bus.Outbound{{Kind: store.OutboundFailure, Text: notice}}})
	}
	notice := p.say("Your data is erased. The messages that this chat shows are kept by the platform, where you can delete them.")
	return job.Commit(bus.Change{End: store.TaskCompleted, Send: []bus.Outbound{{Kind: store.OutboundNotice, Text: notice}}})
}

func (p privacy) removeFiles(footprint store.Footprint) error {
	sent, err := p.store.FilesOf(footprint)
	for _, o := range sent {
		err = errors.Join(err, os.RemoveAll(o.File.Path))
	}
	return errors.Join(err, p.eachHolding(footprint, holding.remove))
}

// restFactor is how many times as long as a scrub has held up writes they are then left alone.
const restFactor = 100

// A scrubber keeps erasures, however many are asked for, from taking more than a hundredth of the store's time.
type scrubber struct {
	store *store.Store
	turn  chan struct{} // its token guards the rest
	// began is when the last scrub that worked did, and rested is when the next may.
	began, rested time.Time
}

func newScrubber(s *store.Store) *scrubber { return &scrubber{store: s, turn: make(chan struct{}, 1)} }

// scrub returns once one has been made since it was called. Callers who wait together share it.
func (s *scrubber) scrub(ctx context.Context) error {
	asked := time.Now()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for !s.began.After(asked) {
		if !await.Sleep(ctx, time.Until(s.rested)) {
			return ctx.Err()
		}
		began := time.Now()
		err := s.store.Scrub()
		if s.rested = time.Now().Add(restFactor * time.Since(began)); err == nil {
			s.began = began
		}
		if !errors.Is(err, store.ErrBeingRead) {
			return err
		}
	}
	return nil
}
