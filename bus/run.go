package bus

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/clawgate/clawgate/store"
)

// A Run is one claim on a task. Its fields show the store as of the claim or the
// last commit, and belong to the worker's goroutine.
type Run struct {
	view
	// Steps are the task's stored steps.
	Steps []store.Step
	// Pause is the settled pause of the first open call, or nil.
	Pause *store.Pause

	bus     *Bus
	port    Port
	alone   bool // give the task back after one step
	cancel  context.CancelFunc
	release func() // called when the worker has returned

	source Source
	silent bool // it is background work, of which the chat sees nothing

	mu    sync.Mutex // orders events
	ended bool
}

// A view is a task's surroundings.
type view struct {
	Task         store.Task
	Conversation store.Conversation
	// Steering holds the requester's later messages, which may join this turn.
	Steering []store.Task
	// Waiting holds the conversation's other tasks that wait for a person.
	Waiting []store.Task
}

func (l *line) viewOf(task *store.Task) view {
	v := view{Task: *task, Conversation: *l.Conversation}
	held := false
	for _, other := range l.tasks {
		switch {
		case waiting(other) && other != task:
			v.Waiting = append(v.Waiting, *other)
		case queued(other) && other.Lease == 0 && other.Requester == task.Requester:
			// What follows an unfinished album, or a task that is no turn, must not overtake it.
			if held = held || other.HeldUntil != 0 || other.Kind != store.TaskTurn; !held {
				v.Steering = append(v.Steering, *other)
			}
		}
	}
	return v
}

func (r *Run) load() (err error) {
	if r.Task.Lease == 1 { // a first claim has nothing stored
		return nil
	}
	if r.Steps, err = r.bus.store.Steps(r.Task.ID); err != nil || r.Task.PauseID == 0 {
		return err
	}
	r.Pause, err = r.bus.store.Pause(r.Task.PauseID)
	return err
}

// ByAdmin reports whether the requester is an admin now.
func (r *Run) ByAdmin() bool { return r.bus.IsAdmin(r.Task.Requester) }

// CanReachAdmin reports whether there is an admin whom an approval would reach.
func (r *Run) CanReachAdmin() bool { return r.ByAdmin() || len(r.bus.config.Admins) > 0 }

// ByDevice reports whether the requester is a machine.
func (r *Run) ByDevice() bool {
	_, device := r.bus.config.Devices[r.Conversation.Chat.Channel]
	return device
}

// Owner returns the chat that owns the task's device, or the zero Place.
func (r *Run) Owner() Place { return r.bus.config.Devices[r.Conversation.Chat.Channel] }

// Download is [Port.Download] of the attachment's channel.
func (r *Run) Download(ctx context.Context, attachment Attachment, save func(io.Reader) error) error {
	port := r.bus.ports[attachment.Channel]
	if port == nil {
		return fmt.Errorf("the channel %s is off", attachment.Channel)
	}
	return port.Download(ctx, attachment, save)
}
