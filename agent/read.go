package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/bus/timetable"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/profile"
)

const (
	clockFormat = "Mon 2006-01-02 15:04 UTC-07:00"
	// lateAfter is the delay from which the model is told when a message was sent.
	lateAfter = 5 * time.Minute
	maxQuote  = 4096
	// pausedShown is how many paused requests a turn is told of by name.
	pausedShown = 3
)

// readMessages adds to a change a user step for each message that the turn has not
// yet taken in. All that changes from turn to turn is written here, into steps that
// are stored as sent, so that the rest of the prompt stays the same for providers to cache.
func (t *turn) readMessages(ctx context.Context, change bus.Change) bus.Change {
	read := func(task store.Task, preamble string) {
		if change.Steps = append(change.Steps, t.readTask(ctx, task, preamble)); !t.isChild() && t.Conversation.JobID == 0 { // or else the model wrote it
			change = heard(change, task.Input)
		}
	}
	if len(t.Steps) == 0 {
		change = t.readEarlier(ctx, change)
		preamble := t.preamble() + t.recalled(ctx, &change)
		read(t.Task, preamble)
	}
	for _, task := range t.Steering {
		read(task, "")
	}
	change.Joined = t.Steering
	return change
}

// readEarlier adds to a change the history that came with the turn's message.
func (t *turn) readEarlier(ctx context.Context, change bus.Change) bus.Change {
	for i, earlier := range t.Task.Input.Earlier {
		m := store.Message{Text: earlier.Text, Attachments: earlier.Attachments}
		step := store.Step{Role: store.RoleAssistant, Text: t.Mask.Hide(m.Text)}
		if !earlier.Assistant {
			step, change = t.readMessage(ctx, m, fmt.Sprint("earlier-", i)), heard(change, m)
		}
		change.Steps = append(change.Steps, step)
	}
	return change
}

// heard adds to a change what follows from a person's message.
func heard(change bus.Change, m store.Message) bus.Change {
	change.Citations = append(change.Citations, citationsIn(m.Text)...)
	change.Context.Private = change.Context.Private || len(m.Attachments) > 0
	return change
}

// clock writes a time in the chat's zone.
func (t *turn) clock(at time.Time) string {
	return at.In(timetable.Zone(t.Conversation.Chat.Zone)).Format(clockFormat)
}

func (t *turn) preamble() string {
	var preamble strings.Builder
	fmt.Fprintf(&preamble, "[%s, cwd %s]\n", t.clock(time.Now()), cmp.Or(t.movedTo(), t.workspace()))
	if t.Conversation.JobID != 0 && !t.isChild() {
		preamble.WriteString("[A scheduled job is due. Do what follows now; your answer is sent to the chat, where nobody may be watching]\n")
	}
	others := slices.DeleteFunc(slices.Clone(t.Waiting), func(other store.Task) bool { return t.isChild() || other.ParentID != 0 })
	if older := len(others) - pausedShown; older > 0 {
		fmt.Fprintf(&preamble, "[%d older requests are paused]\n", older)
	}
	for _, other := range others[max(0, len(others)-pausedShown):] {
		state := "Paused"
		if other.State == store.TaskWaitingChildren {
			state = "Under way"
		}
		request := text.Excerpt(t.Mask.Hide(other.Input.Text), 80)
		fmt.Fprintf(&preamble, "[%s, and handled apart from this: the request %q from %s]\n", state, request, speaker(other))
	}
	return preamble.String()
}

// recalled returns what the features know that bears on the turn, and notes in change what that implies.
func (t *turn) recalled(ctx context.Context, change *bus.Change) (all string) {
	for _, feature := range t.Features {
		if feature.Recall == nil || t.isChild() {
			continue
		}
		background, usage := feature.Recall(ctx, Job{t.Run, t})
		if change.Usage = append(change.Usage, usage...); background != "" {
			all, change.Context.Private = all+strings.TrimSpace(background)+"\n", true
		}
	}
	return all
}

func (t *turn) readTask(ctx context.Context, task store.Task, preamble string) store.Step {
	m := task.Input
	if !m.SentAt.IsZero() && time.Since(m.SentAt) > lateAfter {
		preamble += "[Sent " + t.clock(m.SentAt) + "]\n"
	}
	if q := m.Quote; q != nil && q.Text != "" {
		author := "you"
		if q.Author != "" {
			author = displayName(q.Author)
		}
		preamble += fmt.Sprintf("[In reply to %s: %q]\n", author, text.Head(t.Mask.Hide(q.Text), maxQuote))
	}
	if !t.Conversation.Chat.Direct && !t.isChild() {
		preamble += speaker(task) + ": "
	}
	step := t.readMessage(ctx, m, folderOf(&task))
	step.Text = t.Mask.Hide(preamble) + step.Text
	return step
}

// readAnswer returns the answer to a question as the result of the call that asked it.
func (t *turn) readAnswer(ctx context.Context, asked store.Call) store.Step {
	p := t.Pause
	answer := t.readMessage(ctx, *p.Answer, p.DecidedAt.Time().Format(folderFormat)+"-"+p.Code)
	if p.DecidedBy != p.Requester {
		answer.Text = "[Answered by " + string(p.DecidedBy) + "]\n" + answer.Text
	}
	result := asked.Result(answer.Text, false)
	result.Detail.Images, result.Detail.Marks = answer.Detail.Images, answer.Detail.Marks
	return result
}

// readMessage downloads a message's attachments into a folder of that name, and says where they are.
// The words of a voice note join its text only here, past the bus, so they are never a command or a decision.
func (t *turn) readMessage(ctx context.Context, m store.Message, folder string) store.Step {
	heard := t.listen(ctx, &m, folder)
	if m.ForwardedFrom != "" {
		m.Text = "[Forwarded from " + displayName(m.ForwardedFrom) + "]\n" + m.Text
	}
	notes, images := t.saveUploads(ctx, m.Attachments, folder)
	body := strings.Join(slices.Concat([]string{m.Text}, heard, notes), "\n")
	signs := []string{m.Text}
	for _, attachment := range m.Attachments {
		signs = append(signs, "attachment", attachment.Name)
	}
	detail := store.StepDetail{Images: images, Marks: store.Marks{Profiles: profile.Select(strings.Join(signs, " "))}}
	return store.Step{Role: store.RoleUser, Text: t.Mask.Hide(strings.TrimPrefix(body, "\n")), Detail: detail}
}

// speaker names a task's requester. The id is there because anyone can take any name.
func speaker(task store.Task) string {
	return displayName(task.RequesterName) + " (" + string(task.Requester) + ")"
}

// displayName keeps a name from passing for the gateway's brackets or for an id.
func displayName(name string) string {
	return text.Excerpt(strings.Map(func(r rune) rune {
		if strings.ContainsRune("[]():", r) {
			return ' '
		}
		return r
	}, name), 40)
}
