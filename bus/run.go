package bus

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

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
	lease   int  // the task's, for other goroutines
	alone   bool // give the task back after one step
	cancel  context.CancelFunc
	release func() // called when the worker has returned

	requester PersonID      // the task's, for other goroutines
	returned  chan struct{} // closed when the worker has

	source Source
	silent bool      // it is a child or background work, of which the chat sees nothing
	since  time.Time // its claim or last commit

	mu    sync.Mutex // orders events
	ended bool
}

// A view is a task's surroundings.
type view struct {
	Task         store.Task
	Conversation store.Conversation
	// Steering holds the requester's later messages, which may join this turn.
	Steering []store.Task
	// Waiting holds the conversation's other tasks that wait, for a person or for children.
	Waiting []store.Task
	// Children are the task's open ones.
	Children []store.Task
	// Trusted is that of the turn which the task is, or is part of.
	Trusted bool
}

func (l *line) viewOf(task *store.Task) view {
	v := view{Task: *task, Conversation: *l.Conversation, Trusted: l.root(task).Trusted}
	held := task.ParentID != 0 || l.Chat.Channel == store.APIChannel // nobody steers a child, or a request
	for _, other := range l.tasks {
		if other.ParentID == task.ID && other.EndedAt == 0 {
			v.Children = append(v.Children, *other)
		}
		switch {
		case (waiting(other) || other.State == store.TaskWaitingChildren) && other != task:
			v.Waiting = append(v.Waiting, *other)
		case unread(other) && other.Requester == task.Requester:
			// What follows an unfinished album, or a task that is no turn, must not overtake it.
			if held = held || other.HeldUntil != 0 || other.Kind != store.TaskTurn; !held {
				v.Steering = append(v.Steering, *other)
			}
		}
	}
	return v
}

// Ended returns the task's children that have ended and are not yet collected,
// with their outcomes. It may hold some that Children, which is older, still lists.
func (r *Run) Ended() ([]store.Task, error) { return r.bus.store.EndedChildren(r.Task.ID) }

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

// CanReachAdmin reports whether there is an admin whom an approval would reach, if only in the console's inbox.
func (r *Run) CanReachAdmin() bool {
	if r.ByAdmin() || len(r.bus.Admins()) > 0 || r.byToken() && r.bus.tokens.hasAdmin() {
		return true
	}
	account, err := r.bus.store.Account()
	return account != nil || err != nil // in doubt, the call waits
}

// ByMember reports whether the requester is a member in a chat, to whom the default daily caps apply.
func (r *Run) ByMember() bool { return !r.byToken() && !r.ByAdmin() }

func (r *Run) byToken() bool { return r.Conversation.Chat.Channel == store.APIChannel }

// ByDevice reports whether the requester is a machine.
func (r *Run) ByDevice() bool {
	_, device := r.bus.config().Devices[r.Conversation.Chat.Channel]
	return device
}

// Owner returns the chat that owns the task's device, or the zero Place.
func (r *Run) Owner() Place {
	owner, _ := r.bus.ownerOf(r.Conversation.Chat.Channel)
	return owner
}

// Download is [Port.Download] of the attachment's channel, within the requester's limit for a day.
func (r *Run) Download(ctx context.Context, attachment Attachment, save func(io.Reader) error) error {
	port := r.bus.ports()[attachment.Channel]
	if port == nil {
		return fmt.Errorf("the channel %s is off", attachment.Channel)
	}
	if t := r.bus.tabOf(r.Task.Requester); t != nil {
		return r.bus.download(ctx, t, port, attachment, save)
	}
	return port.Download(ctx, attachment, save)
}
