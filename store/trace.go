package store

import "strings"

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
	// Background adds the work that no person waits for, such as recaps.
	Background bool
}

// A TraceSummary is a task with where it ran, and with what it and all its children have used.
type TraceSummary struct {
	Task                             Task `gorm:"embedded"`
	Agent, Chat                      string
	Calls, InputTokens, OutputTokens int
}

// family names the task t and all below it. Open children and those that have ended are in different indexes.
const family = `(WITH RECURSIVE family (id) AS (VALUES (t.id)
	UNION ALL SELECT child.id FROM family JOIN tasks child ON child.position < 0 AND child.parent_id = family.id
	UNION ALL SELECT child.id FROM family JOIN tasks child INDEXED BY tasks_children
		ON child.parent_id <> 0 AND NOT child.collected AND child.parent_id = family.id AND child.position = 0
	) SELECT id FROM family)`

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
	where(&w, `c.chat_id = ?`, f.Chat)
	where(&w, agentOfTask+` = ?`, f.Agent)
	if f.Keyword != "" {
		pattern := "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(f.Keyword) + "%"
		const inStep = `(text LIKE ? ESCAPE '\' OR detail <> '{}' AND EXISTS (SELECT 1 FROM json_each(detail, '$.calls')
			WHERE value ->> 'name' LIKE ? ESCAPE '\' OR value ->> 'arguments' LIKE ? ESCAPE '\'))`
		// Few tasks have children, and walking a family costs far more than looking for one.
		where(&w, `(t.input ->> 'text' LIKE ? ESCAPE '\' OR t.failure LIKE ? ESCAPE '\' OR EXISTS (SELECT 1 FROM steps WHERE task_id = t.id AND `+inStep+`)
			OR (t.position = 0 OR EXISTS (SELECT 1 FROM tasks WHERE position < 0 AND parent_id = t.id))
				AND EXISTS (SELECT 1 FROM steps WHERE task_id IN `+family+` AND `+inStep+`))`, pattern)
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
	return r.summaries(conditions{` AND t.parent_id = ? AND t.id IN ` + strings.Replace(family, "t.id", "?", 1), []any{parent, parent}}, -1)
}

func (r Reader) summaries(w conditions, most int) ([]TraceSummary, error) {
	return rows[TraceSummary](r, `SELECT t.*, count(u.n) AS calls, sum(u.input_tokens) AS input_tokens, sum(u.output_tokens) AS output_tokens
		FROM (SELECT t.*, `+agentOfTask+` AS agent, chats.channel || ':' || chats.address AS chat
			FROM tasks t CROSS JOIN conversations c CROSS JOIN chats
			WHERE c.id = t.conversation_id AND chats.id = c.chat_id`+w.sql+` ORDER BY t.id DESC LIMIT ?) t
		LEFT JOIN usages u ON u.task_id IN `+family+` GROUP BY t.id ORDER BY t.id DESC`, append(w.args, most)...)
}

// PausesOf returns a task's questions and approvals, oldest first.
func (r Reader) PausesOf(task TaskID) ([]Pause, error) {
	return rows[Pause](r, `SELECT * FROM pauses WHERE task_id = ? ORDER BY id`, task)
}
