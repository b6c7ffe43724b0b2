package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	clockFormat = "Mon 2006-01-02 15:04 UTC-07:00"
	// lateAfter is the delay from which the model is told when a message was sent.
	lateAfter = 5 * time.Minute
	maxQuote  = 4096
	// pausedShown is how many paused requests a turn is told of by name.
	pausedShown = 3
)

// readMessages returns a user step for each message that the turn has not yet
// taken in. All that changes from turn to turn is written here, into steps that
// are stored as sent, so that the rest of the prompt stays the same for providers to cache.
func (t *turn) readMessages(ctx context.Context) []store.Step {
	var steps []store.Step
	if len(t.Steps) == 0 {
		var preamble strings.Builder
		fmt.Fprintf(&preamble, "[%s, cwd %s]\n", time.Now().Format(clockFormat), t.workDir())
		if older := len(t.Waiting) - pausedShown; older > 0 {
			fmt.Fprintf(&preamble, "[%d older requests are paused]\n", older)
		}
		for _, other := range t.Waiting[max(0, len(t.Waiting)-pausedShown):] {
			request := text.Excerpt(t.Mask.Hide(other.Input.Text), 80)
			fmt.Fprintf(&preamble, "[Paused, and handled apart from this: the request %q from %s]\n", request, speaker(other))
		}
		steps = append(steps, t.readTask(ctx, t.Task, preamble.String()))
	}
	for _, task := range t.Steering {
		steps = append(steps, t.readTask(ctx, task, ""))
	}
	return steps
}

func (t *turn) readTask(ctx context.Context, task store.Task, preamble string) store.Step {
	m := task.Input
	if !m.SentAt.IsZero() && time.Since(m.SentAt) > lateAfter {
		preamble += "[Sent " + m.SentAt.Local().Format(clockFormat) + "]\n"
	}
	if q := m.Quote; q != nil && q.Text != "" {
		author := "you"
		if q.Author != "" {
			author = displayName(q.Author)
		}
		preamble += fmt.Sprintf("[In reply to %s: %q]\n", author, text.Head(t.Mask.Hide(q.Text), maxQuote))
	}
	if !t.Conversation.Chat.Direct {
		preamble += speaker(task) + ": "
	}
	step := t.readMessage(ctx, m, fmt.Sprint(task.CreatedAt.Time().Format(folderFormat), "-", task.ID))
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
	result.Detail.Images = answer.Detail.Images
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
	return store.Step{Role: store.RoleUser, Text: t.Mask.Hide(strings.TrimPrefix(body, "\n")), Detail: store.StepDetail{Images: images}}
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
