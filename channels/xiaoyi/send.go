package xiaoyi

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

var errNoSocket = errors.New("no socket to Xiaoyi is open")

// Send writes into the session's open task, and closes that if the part is
// Resting. With no task open it pushes. Xiaoyi's messages have no ids.
func (c *Channel) Send(ctx context.Context, to bus.Place, part channels.Part) (bus.MessageID, error) {
	if part.File != nil {
		return "", wire.Refused("Xiaoyi takes no files from an agent")
	}
	if _, open, err := c.answer(ctx, to.Chat, part); open || err != nil {
		return "", err
	}
	if u, found := c.takeUnstored(to.Chat); found {
		_, err := c.write(u.task, c.reply(u.task, part, !u.waiting)...)
		return "", err
	}
	s, open, err := c.answer(ctx, to.Chat, part) // the attempt that takeUnstored waited for may have opened one
	if open || err != nil {
		return "", err
	}
	return "", c.push(ctx, s.PushID, part)
}

// answer is false if the session has no task for the part. A hushed part needs none.
func (c *Channel) answer(ctx context.Context, id string, part channels.Part) (_ session, taken bool, _ error) {
	c.speaking.Lock()
	s, ended, err := c.load(id)
	if err != nil || !c.isOpen(s.Task, ended) {
		c.speaking.Unlock()
		return s, s.hushes(part.Queued), err
	}
	// A part that is older than the task came to rest before the task's message was known.
	last := part.Resting && part.Queued.UnixMilli() >= s.Task.Opened
	via, err := c.write(s.Task, c.reply(s.Task, part, last)...)
	if last {
		c.ended[id] = s.Task.ID
	}
	c.speaking.Unlock()

	if err == nil {
		err = via.confirm(ctx)
	}
	if last {
		c.settle(s.Task, err == nil)
	}
	if err != nil {
		return s, true, fmt.Errorf("send to Xiaoyi: %w", c.scrub(err, nil))
	}
	return s, true, nil
}

// settle notes that a task has ended or, if its end may not have arrived, opens it again.
// Without the note, what is sent after a restart would vanish into the closed task.
func (c *Channel) settle(t task, arrived bool) {
	if arrived {
		if err := c.notebook.Note(map[string]string{endedNote(t.Session): t.ID}); err != nil {
			c.log.Warn("could not note that a Xiaoyi task has ended", "error", err)
			return
		}
	}
	c.speaking.Lock()
	defer c.speaking.Unlock()
	delete(c.ended, t.Session)
}

// Typing keeps the session's open task from timing out.
func (c *Channel) Typing(_ context.Context, in bus.Place) error {
	c.speaking.Lock()
	defer c.speaking.Unlock()
	s, ended, err := c.load(in.Chat)
	if err == nil && c.isOpen(s.Task, ended) {
		c.mention(s.Task, c.status(s.Task, stateWorking))
	}
	return err
}

func (c *Channel) reply(t task, part channels.Part, last bool) [][]byte {
	if !last {
		return [][]byte{c.update(t, artifact(artifactID(part), markdown(part.Text)+gap), false)}
	}
	state := stateCompleted
	if part.Failed {
		state = stateFailed
	}
	return append([][]byte{c.update(t, artifact(artifactID(part), markdown(part.Text)), false)}, c.ending(t, state)...)
}

// write sends a task's frames, by the socket that brought it if that is up.
func (c *Channel) write(t task, frames ...[]byte) (*socket, error) {
	via := c.socketFor(t.Link)
	if via == nil {
		return nil, errNoSocket
	}
	return via, via.write(frames...)
}

// mention writes frames that hold no text, and so are not worth a second attempt.
func (c *Channel) mention(t task, frames ...[]byte) {
	_, _ = c.write(t, frames...) // the link reports a socket that has failed
}
