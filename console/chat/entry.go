package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/store"
)

// childrenShown is how many of a task's children are listed at once.
const childrenShown = 20

// An entry is one bubble. Exactly one of its pointers is set.
type entry struct {
	ID string
	// Order sorts the entries of a conversation, as text.
	Order   string
	Message *store.Task
	Reply   *reply
	Aside   *part
	// Agent is the one that replies.
	Agent string
}

// A reply is all that an agent has done in one turn, or as one child.
type reply struct {
	*store.Task
	Parts []part
	// Answer is the Markdown with which it ended.
	Answer string
	// Thinking and Writing are what the model is producing now.
	Thinking, Writing string
	// Retrying is why the model's last attempt failed, while another is to come.
	Retrying string
	// asksModel says that the next step, if there is one, is the model's.
	asksModel bool
}

// Busy reports whether the reply waits for a model that has said nothing yet.
func (r *reply) Busy() bool {
	return r.asksModel && r.Writing == "" && (r.State == store.TaskRunning || r.State == store.TaskQueued)
}

// A part is one thing in a reply. Exactly one of its exported fields is set.
type part struct {
	Thinking, Text string
	Call           *call
	Pause          *store.Pause
	Sent           *store.Outbound
	Children       *family

	at store.Instant
}

// A call is a tool's chip. Its arguments and result are fetched when it is opened.
type call struct {
	Name, Hint, URL string
	// State is "done", "failed", "running" or "waiting".
	State string
}

// A family is a page of a task's children.
type family struct {
	Tasks []*store.Task
	More  string
}

func order(at store.Instant, rank int, id int64) string {
	return fmt.Sprintf("%014d-%d-%012d", at, rank, id)
}

// entriesOf returns the bubbles of some turns and asides, in order.
func (c *Chat) entriesOf(m *room, turns []*store.Task, asides []*store.Outbound) ([]entry, error) {
	replies, err := c.repliesOf(turns)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for i, task := range turns {
		if task.Input.Text != "" || len(task.Input.Attachments) > 0 {
			entries = append(entries, entry{ID: fmt.Sprint("message-", task.ID), Order: order(task.CreatedAt, 1, int64(task.ID)), Message: task})
		}
		if task.Lease > 0 || len(replies[i].Parts) > 0 {
			const underWay = 1e14 - 1 // after all that has happened
			at := order(cmp.Or(task.EndedAt, underWay), 2, int64(task.ID))
			entries = append(entries, entry{ID: fmt.Sprint("reply-", task.ID), Order: at, Reply: replies[i], Agent: m.Agent})
		}
	}
	for _, o := range asides {
		aside := &part{Sent: o}
		if o.PauseID != 0 {
			if aside.Pause, err = c.Store.Pause(o.PauseID); err != nil {
				return nil, err
			}
		}
		if aside.Pause != nil {
			aside.Sent = nil
		}
		entries = append(entries, entry{ID: fmt.Sprint("aside-", o.ID), Order: order(o.CreatedAt, 0, int64(o.ID)), Aside: aside, Agent: m.Agent})
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.Order, b.Order) })
	return entries, nil
}

// repliesOf returns one for each task.
func (c *Chat) repliesOf(tasks []*store.Task) ([]*reply, error) {
	ids := make([]store.TaskID, len(tasks))
	for i, task := range tasks {
		ids[i] = task.ID
	}
	all, err := c.Store.TranscriptOf(ids)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	parents, err := c.Store.Parents(ids)
	if err != nil {
		return nil, err
	}
	replies := make([]*reply, len(tasks))
	for i, task := range tasks {
		r := &reply{Task: task}
		replies[i] = r
		r.addSteps(only(all.Steps, func(s store.Step) bool { return s.TaskID == task.ID }))
		for _, p := range only(all.Pauses, func(p *store.Pause) bool { return p.TaskID == task.ID && p.DecidedAt != 0 }) {
			r.Parts = append(r.Parts, part{Pause: p, at: p.CreatedAt})
		}
		if slices.Contains(parents, task.ID) {
			children, err := c.childrenOf(task.ID, 0)
			if err != nil {
				return nil, err
			}
			if len(children.Tasks) > 0 {
				r.Parts = append(r.Parts, part{Children: children, at: children.Tasks[0].CreatedAt})
			}
		}
		r.addSent(only(all.Sent, func(o *store.Outbound) bool { return o.TaskID == task.ID }))
		slices.SortStableFunc(r.Parts, func(a, b part) int { return cmp.Compare(a.at, b.at) })
	}
	return replies, nil
}

func only[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

// addSteps leaves out answers that were held back, such as those that failed a contract: the person never got them.
func (r *reply) addSteps(steps []store.Step) {
	r.asksModel = len(store.OpenCalls(steps)) == 0
	for i, step := range steps {
		if step.Role != store.RoleAssistant || i < len(r.Input.Earlier) {
			continue
		}
		if thinking := strings.TrimSpace(step.Detail.Reasoning); thinking != "" {
			r.Parts = append(r.Parts, part{Thinking: thinking, at: step.CreatedAt})
		}
		if len(step.Detail.Calls) == 0 {
			if r.State == store.TaskCompleted {
				r.Answer = step.Text
			}
			continue
		}
		// A question's prompt repeats the words that came with it.
		if strings.TrimSpace(step.Text) != "" && step.Detail.Calls[0].Name != asksPerson {
			r.Parts = append(r.Parts, part{Text: step.Text, at: step.CreatedAt})
		}
		for n, asked := range step.Detail.Calls {
			chip := &call{Name: asked.Name, Hint: hintOf(asked.Arguments), State: "waiting"}
			at := step.CreatedAt
			switch result := i + 1 + n; {
			case result < len(steps) && steps[result].Detail.Failed:
				chip.State = "failed"
			case result < len(steps):
				chip.State = "done"
			case result == len(steps) && !r.State.Waiting():
				chip.State = "running"
			}
			if n > 0 { // it begins when the one before has ended
				at = steps[min(i+n, len(steps)-1)].CreatedAt
			}
			chip.URL = fmt.Sprintf("/turns/%d/calls/%d/%d?%s", r.ID, step.Seq, n, chip.State)
			if chip.State == "failed" || asked.Name != asksPerson && asked.Name != answers {
				r.Parts = append(r.Parts, part{Call: chip, at: at})
			}
		}
	}
}

// These tools have no chip, since what they do shows by itself.
const asksPerson, answers = "user_input", "final_answer"

func (r *reply) addSent(sent []*store.Outbound) {
	for _, o := range sent {
		if o.Kind == store.OutboundReply {
			r.Answer = o.Text
		} else {
			r.Parts = append(r.Parts, part{Sent: o, at: o.CreatedAt})
		}
	}
}

func (c *Chat) childrenOf(parent, after store.TaskID) (*family, error) {
	tasks, err := c.Store.ChildrenAfter(parent, after, childrenShown+1)
	if len(tasks) <= childrenShown {
		return &family{Tasks: tasks}, err
	}
	return &family{tasks[:childrenShown], fmt.Sprintf("/turns/%d/children?after=%d", parent, tasks[childrenShown-1].ID)}, err
}
