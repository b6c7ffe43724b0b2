package bus

import (
	"context"
	"fmt"

	"github.com/clawgate/clawgate/store"
)

// suspectAfter is the number of crashes during one step after which a task is
// tried alone. If the process dies then too, no other task can be to blame.
const suspectAfter = 5

// recover queues what the last process left running, and opens the slots.
func (b *Bus) recover(ctx context.Context) error {
	var suspects []*store.Task
	err := b.persist(ctx, func(d *desk) (err error) {
		if err := d.tx.RecoverTasks(d.tx.Now.Add(albumQuiet)); err != nil {
			return err
		}
		suspects, err = d.tx.CrashedTasks(suspectAfter)
		return err
	})
	if err != nil {
		return fmt.Errorf("recover unfinished tasks: %w", err)
	}
	for _, suspect := range suspects {
		if err := b.tryAlone(ctx, suspect); err != nil {
			return fmt.Errorf("retry task %d alone: %w", suspect.ID, err)
		}
	}
	b.slots.open()
	return b.takeUp()
}

// takeUp lists every conversation that has a queued task, and starts what the slots allow.
func (b *Bus) takeUp() error {
	b.unlisted.Store(false)
	return b.persist(b.lifetime, (*desk).listBacklogs)
}

func (d *desk) listBacklogs() error {
	backlogs, err := d.tx.Backlogs()
	for _, backlog := range backlogs {
		d.want(backlog)
	}
	return err
}

// tryAlone runs one step of a suspect while nothing else runs, or fails the
// task if that is how the last process died.
func (b *Bus) tryAlone(ctx context.Context, suspect *store.Task) error {
	done := make(chan struct{})
	started := false
	err := b.persist(ctx, func(d *desk) error {
		started = false
		l, err := d.line(suspect.ConversationID)
		if err != nil {
			return err
		}
		switch task := l.task(suspect.ID); {
		case task == nil || d.ports()[l.Chat.Channel] == nil:
			return nil
		case task.Crashes > suspectAfter:
			return d.giveUp(task)
		default:
			started = true
			return d.claim(l, task, &Run{alone: true, release: func() { close(done) }})
		}
	})
	if err == nil && started {
		<-done
	}
	return err
}

// giveUp fails a task of which the gateway keeps dying.
func (d *desk) giveUp(suspect *store.Task) error {
	l, err := d.line(suspect.ConversationID)
	if err != nil {
		return err
	}
	task := l.task(suspect.ID)
	if task == nil || task.EndedAt != 0 { // with its parent
		return nil
	}
	d.log.Error("a task is given up: the gateway died each time that it ran", "task", task.ID)
	return d.abort(l, task, store.TaskFailed, d.say("The gateway stopped each time that it worked on this request, so I have given it up. Please try it another way."))
}
