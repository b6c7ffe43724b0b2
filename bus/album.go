package bus

import (
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/store"
)

// albumQuiet is how long after one part of an album another may come. Platforms
// send neither a count nor an end.
const albumQuiet = 600 * time.Millisecond

// collect adds a part to its album's task, which is held until the parts stop.
// Only one part carries the caption, so if any is addressed to the bot, all are.
func (d *desk) collect(l *line, in Inbound) error {
	d.tx.OnCommit(d.rearm.Ring)
	if l.partial {
		if err := d.readAllTasks(l); err != nil {
			return err
		}
	}
	due := d.tx.Now.Add(albumQuiet)
	earlier := l.where(func(t *store.Task) bool {
		return t.Input.Album == in.Message.Album && t.Requester == in.Person() && t.EndedAt == 0
	})
	if len(earlier) == 0 {
		return d.enqueue(l, in, due)
	}
	task := earlier[len(earlier)-1]
	in.Message.Overheard = in.Message.Overheard && task.Input.Overheard
	if task.HeldUntil == 0 { // a straggler
		return d.enqueue(l, in, due)
	}
	task.Input.Text = strings.TrimSpace(task.Input.Text + "\n" + in.Message.Text)
	task.Input.Overheard = in.Message.Overheard
	for _, attachment := range in.Message.Attachments {
		if !slices.Contains(task.Input.Attachments, attachment) { // each part brings the file that it quotes
			task.Input.Attachments = append(task.Input.Attachments, attachment)
		}
	}
	task.HeldUntil = due
	return d.tx.SaveHeldTask(task)
}

func (d *desk) releaseAlbums(next store.Instant) (store.Instant, error) {
	held, err := d.tx.HeldTasks()
	for _, task := range held {
		if task.HeldUntil > d.tx.Now {
			return min(next, task.HeldUntil), nil
		}
		if err := d.release(task); err != nil {
			return 0, err
		}
	}
	return next, err
}

// release lets a complete album run, unless no part was for the bot or it answers a question.
func (d *desk) release(held *store.Task) error {
	l, err := d.line(held.ConversationID)
	if err != nil {
		return err
	}
	settled := held.Input.Overheard
	if !settled {
		_, user := held.Requester.Split()
		in := Inbound{Place: l.place(), Sender: Sender{ID: user, Name: held.RequesterName}, Message: held.Input}
		if settled, err = d.answer(l, in); err != nil {
			return err
		}
	}
	if held.HeldUntil = 0; settled {
		err = d.tx.DeleteTask(held.ID)
	} else {
		err = d.tx.SaveTask(held)
	}
	if err != nil {
		return err
	}
	return d.readTasks(l)
}
