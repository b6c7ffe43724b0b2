package store

import (
	"cmp"
	"math"
)

// A TraceFilter chooses tasks. A field that is zero leaves none out.
type TraceFilter struct {
	Agent  string
	State  TaskState
	Person PersonID
	Chat   ChatID
	// Keyword is looked for in what was asked, in every step of the task and of its children, and in its failure.
	// The case of ASCII letters does not count.
	Keyword string
	// The task began at Since or later, and before Until.
	Since, Until Instant
	// Before is the last task of the page before.
	Before TaskID
	// First is the oldest task to look at. It bounds the work, whatever the other fields are.
	First TaskID
	// Background adds the work that no person waits for, such as recaps.
	Background bool
}

// A TraceSummary is a task with where it ran, and with what it and all its children have used.
type TraceSummary struct {
	Task                             Task `gorm:"embedded"`
	Agent, Chat                      string
	Calls, InputTokens, OutputTokens int
}

// children are those of the tasks in family.
const children = `FROM family CROSS JOIN tasks child WHERE child.parent_id <> 0 AND child.parent_id = family.id`

// family names the task t and all below it.
const family = `(WITH RECURSIVE family (id) AS (SELECT t.id UNION ALL SELECT child.id ` + children + `) SELECT id FROM family)`

const agentOfTask = `coalesce(t.brief ->> 'agent', nullif(c.agent, ''), '` + DefaultAgent + `')`

// Traces returns so many of the tasks that are no children, newest first. A message that joined another's turn is part of that.
func (r Reader) Traces(f TraceFilter, most int) ([]TraceSummary, error) {
	w := conditions{sql: ` AND t.parent_id = 0 AND t.joined_to = 0 AND t.kind <> '` + string(taskErased) + `'`}
	if !f.Background {
		w.sql += ` AND c.about = 0`
	}
	where(&w, `t.id < ?`, f.Before)
	where(&w, `t.state = ?`, f.State)
	where(&w, `t.requester = ?`, f.Person)
	where(&w, `t.created_at >= ?`, f.Since)
	where(&w, `t.created_at < ?`, f.Until)
	if where(&w, `t.id >= ?`, f.First); f.First != 0 {
		where(&w, `c.chat_id = ?`, f.Chat)
	} else if f.Chat != 0 { // ended tasks and open ones are in different indexes
		const inChat = ` AND conversation_id IN (SELECT id FROM conversations WHERE chat_id = ?) AND id < ?`
		before := cmp.Or(f.Before, math.MaxInt64)
		w.sql += ` AND t.id IN (SELECT id FROM tasks WHERE position > 0` + inChat + ` UNION ALL SELECT id FROM tasks WHERE position = 0` + inChat + `)`
		w.args = append(w.args, f.Chat, before, f.Chat, before)
	}
	where(&w, agentOfTask+` = ?`, f.Agent)
	if f.Keyword != "" {
		const like = ` LIKE ? ESCAPE '!'`
		const inStep = `(text` + like + ` OR detail <> '{}' AND EXISTS (SELECT 1 FROM json_each(detail -> 'calls')
			WHERE value ->> 'name'` + like + ` OR value ->> 'arguments'` + like + `))`
		// Few tasks have children, and walking a family costs far more than looking for one.
		where(&w, `(t.input ->> 'text'`+like+` OR t.failure`+like+` OR EXISTS (SELECT 1 FROM steps WHERE task_id = t.id AND `+inStep+`)
			OR EXISTS (SELECT 1 FROM tasks WHERE parent_id <> 0 AND parent_id = t.id)
				AND EXISTS (SELECT 1 FROM steps WHERE task_id IN `+family+` AND `+inStep+`))`, containing(f.Keyword))
	}
	return r.summaries(w, most)
}

// TraceOf returns the summary of any task, or nil.
func (r Reader) TraceOf(id TaskID) (*TraceSummary, error) {
	found, err := r.summaries(conditions{` AND t.id = ? AND t.kind <> ?`, []any{id, taskErased}}, 1)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], err
}

// ChildTraces returns the summaries of a task's children, newest first.
func (r Reader) ChildTraces(parent TaskID) ([]TraceSummary, error) {
	return r.summaries(conditions{` AND t.parent_id <> 0 AND t.parent_id = ?`, []any{parent}}, math.MaxInt)
}

func (r Reader) summaries(w conditions, most int) ([]TraceSummary, error) {
	found, err := rows[TraceSummary](r, `SELECT t.*, `+agentOfTask+` AS agent, chats.channel || ':' || chats.address AS chat
		FROM tasks t CROSS JOIN conversations c CROSS JOIN chats
		WHERE c.id = t.conversation_id AND chats.id = c.chat_id AND `+notDeleted+w.sql+` ORDER BY t.id DESC LIMIT ?`, append(w.args, most)...)
	if len(found) == 0 {
		return nil, err
	}
	ids, byID := make([]TaskID, len(found)), make(map[TaskID]*TraceSummary, len(found))
	for i, summary := range found {
		ids[i], byID[summary.Task.ID] = summary.Task.ID, &found[i]
	}
	sums, err := rows[struct {
		Root                             TaskID
		Calls, InputTokens, OutputTokens int
	}](r, `WITH RECURSIVE family (root, id) AS (SELECT id, id FROM tasks WHERE id `+among+` UNION ALL SELECT root, child.id `+children+`)
		SELECT root, count(*) AS calls, sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens
		FROM family CROSS JOIN usages WHERE task_id = family.id GROUP BY root`, list(ids))
	for _, sum := range sums {
		summary := byID[sum.Root]
		summary.Calls, summary.InputTokens, summary.OutputTokens = sum.Calls, sum.InputTokens, sum.OutputTokens
	}
	return found, err
}

// PausesOf returns a task's questions and approvals, oldest first.
func (r Reader) PausesOf(task TaskID) ([]Pause, error) {
	return rows[Pause](r, `SELECT * FROM pauses WHERE task_id = ? ORDER BY id`, task)
}
