package bus

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// How long a pause waits, from when it is shown.
const (
	questionLifetime = 24 * time.Hour
	approvalLifetime = time.Hour // also of a job's question, which holds up its next firings
)

// pause sets a running task aside until a person answers.
func (d *desk) pause(l *line, task *store.Task, p store.Pause) error {
	p.TaskID, p.ConversationID, p.Requester, p.State = task.ID, l.ID, task.Requester, store.PauseHeld
	if task.ParentID != 0 {
		p.Prompt = d.say("**For %s**", text.Literal(text.Excerpt(task.Brief.Label, 60))) + "\n\n" + p.Prompt
	}
	if err := d.tx.AddPause(&p); err != nil {
		return err
	}
	task.PauseID, task.Crashes, task.State = p.ID, 0, store.TaskWaitingApproval
	if p.Kind == store.PauseInput {
		task.State = store.TaskWaitingInput
	}
	d.leave(task)
	if err := d.tx.SaveTask(task); err != nil {
		return err
	}
	if p.Kind == store.PauseInput {
		d.noteRest(l)
		return d.showNextQuestion(l, task.Requester)
	}
	return d.show(l, task, &p)
}

// questions returns a person's open questions in a conversation.
func (d *desk) questions(l *line, person PersonID) ([]*store.Pause, error) {
	var open []*store.Pause
	for _, task := range l.tasks {
		if task.State == store.TaskWaitingInput && task.Requester == person {
			p, err := d.tx.Pause(task.PauseID)
			if err != nil {
				return nil, err
			}
			if p.DecidedAt == 0 {
				open = append(open, p)
			}
		}
	}
	return open, nil
}

func shown(p *store.Pause) bool { return p.State == store.PausePending }

// showNextQuestion keeps one question before a person at a time, so that what they type is never ambiguous.
func (d *desk) showNextQuestion(l *line, person PersonID) error {
	open, err := d.questions(l, person)
	if err != nil || len(open) == 0 || slices.ContainsFunc(open, shown) {
		return err
	}
	return d.show(l, l.task(open[0].TaskID), open[0])
}

// show sends a pause's prompt to everyone who must see it, and starts its clock.
func (d *desk) show(l *line, task *store.Task, p *store.Pause) error {
	lifetime := approvalLifetime
	if p.Kind == store.PauseInput && l.JobID == 0 {
		lifetime = questionLifetime
	}
	p.State, p.ExpiresAt = store.PausePending, d.tx.Now.Add(lifetime)
	if _, err := d.tx.MovePause(p, store.PauseHeld); err != nil {
		return err
	}
	d.tx.OnCommit(d.rearm.Ring)
	prompt := d.promptOf(p, l.Chat)
	if err := d.tell(l, task, prompt); err != nil || !p.NeedsAdmin || d.IsAdmin(p.Requester) {
		return err
	}
	return d.tellAdmins(d.destination(l, prompt).person(), prompt)
}

// settle stores how a pause ended, and shows that on every copy of its prompt.
func (d *desk) settle(p *store.Pause, to store.PauseState, deciderName string) error {
	from := p.State
	p.State, p.DecidedAt = to, cmp.Or(p.DecidedAt, d.tx.Now)
	moved, err := d.tx.MovePause(p, from)
	if err != nil {
		return err
	}
	if !moved {
		return fmt.Errorf("pause %s changed during its own transaction", p.Code)
	}
	copies, err := d.tx.Prompts(p.ID)
	if err != nil {
		return err
	}
	for _, prompt := range copies {
		switch {
		case prompt.State == store.OutboundParked: // never seen, and now never needed
			prompt.State = store.OutboundFailed
			err = d.tx.SaveOutbound(prompt)
		case prompt.Chat.Channel == store.APIChannel: // whether or not it was fetched, it is no longer owed
			prompt.State = store.OutboundSent
			err = d.tx.SaveOutbound(prompt)
		default:
			err = d.post(prompt.Chat, prompt.Thread, Outbound{Kind: store.OutboundOutcome, Amends: prompt.ID, Text: d.outcomeLine(p, deciderName)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resume settles a pause and queues its task again.
func (d *desk) resume(p *store.Pause, to store.PauseState, deciderName string) error {
	l, err := d.line(p.ConversationID)
	if err != nil {
		return err
	}
	if err := d.settle(p, to, deciderName); err != nil {
		return err
	}
	task := l.task(p.TaskID)
	if task == nil || !waiting(task) { // approved earlier, and queued already
		return nil
	}
	task.State = store.TaskQueued
	if err := d.tx.SaveTask(task); err != nil || p.Kind != store.PauseInput {
		return err
	}
	return d.showNextQuestion(l, p.Requester)
}

func (d *desk) cancelPause(task *store.Task) error {
	p, err := d.tx.Pause(task.PauseID)
	if err != nil || p.DecidedAt != 0 {
		return err
	}
	return d.settle(p, store.PauseCancelled, "")
}

// expirePauses takes a backlog a little at a time, so that other writes get their turn.
func (d *desk) expirePauses(next store.Instant) (store.Instant, error) {
	for range 100 {
		p, err := d.tx.NextToExpire()
		if p == nil {
			return next, err
		}
		if p.ExpiresAt > d.tx.Now {
			return min(next, p.ExpiresAt), nil
		}
		if err := d.expire(p); err != nil {
			return 0, err
		}
	}
	return d.tx.Now, nil
}

// expire ends a pause that nobody answered. An approval counts as refused, and
// the turn goes on; a turn cannot go on without the answer to its question.
func (d *desk) expire(p *store.Pause) error {
	if p.Kind == store.PauseApproval {
		return d.resume(p, store.PauseExpired, "")
	}
	l, err := d.line(p.ConversationID)
	if err != nil {
		return err
	}
	if err := d.settle(p, store.PauseExpired, ""); err != nil {
		return err
	}
	if l.JobID != 0 {
		return d.abort(l, l.root(l.task(p.TaskID)), store.TaskFailed, d.say("My question went unanswered for an hour, so this run has failed."))
	}
	return d.abort(l, l.root(l.task(p.TaskID)), store.TaskCancelled, d.say("My question went unanswered for 24 hours, so I have dropped this request. Ask again whenever you like."))
}

// dropQuestion fails the task of a question that cannot be delivered. Nobody
// could answer it, and the person's next question would wait behind it.
func (d *desk) dropQuestion(prompt *Outbound) error {
	p, err := d.tx.Pause(prompt.PauseID)
	if err != nil || !shown(p) || prompt.TaskID == 0 { // a copy, and the original may have arrived
		return err
	}
	l, err := d.line(p.ConversationID)
	if err != nil {
		return err
	}
	return d.abort(l, l.task(p.TaskID), store.TaskFailed, "")
}

// lapseHostRequests withdraws other people's requests to run on the host before
// writer changes the chat's files: what was shown may no longer be what would run.
func (d *desk) lapseHostRequests(l *line, writer PersonID) error {
	requests, err := d.tx.HostRequests(l.ChatID, writer)
	if err != nil {
		return err
	}
	for _, p := range requests {
		if err := d.resume(p, store.PauseLapsed, ""); err != nil {
			return err
		}
	}
	return nil
}
