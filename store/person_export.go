package store

import "fmt"

// ownOutbound is true of what the person's own tasks and commands have sent. Their direct chat
// may also have been sent prompts, with their outcomes, which show other people's requests.
const ownOutbound = `(task_id IN own_tasks OR chat_id IN own_chats AND task_id = 0 AND pause_id = 0 AND amends = 0)`

const chatName = `(SELECT channel || ':' || address FROM chats WHERE chats.id = chat_id) AS chat`

// exports say what a person is given. In a group that is what they said and were
// answered: the prompts, quotations and tool results there also hold other people's words.
var exports = []struct{ name, query string }{
	{"chats", `SELECT channel, address, agent, spoken, zone FROM chats WHERE id IN own_chats`},
	{"messages", `SELECT t.id, t.conversation_id, ` + chatName + `, t.requester_name AS name, t.kind, t.parent_id, t.state, t.failure, t.created_at, t.ended_at,
		CASE WHEN chat_id IN own_chats THEN input ELSE json_remove(input, '$.quote') END AS input
		FROM tasks t JOIN conversations c ON c.id = t.conversation_id WHERE t.id IN own_tasks AND (chat_id IN own_chats OR parent_id = 0) ORDER BY t.id`},
	{"steps", `SELECT task_id, seq, role, text, CASE WHEN chat_id IN own_chats THEN detail END AS detail, s.created_at
		FROM steps s JOIN tasks t ON t.id = task_id JOIN conversations c ON c.id = t.conversation_id
		WHERE task_id IN own_tasks AND (chat_id IN own_chats OR parent_id = 0 AND role = 'assistant' AND text <> '') ORDER BY task_id, seq`},
	{"recaps", `SELECT * FROM recaps WHERE conversation_id IN ` + directConversations},
	{"references", `SELECT * FROM refs WHERE conversation_id IN ` + directConversations},
	{"citations", `SELECT * FROM citations WHERE conversation_id IN ` + directConversations},
	{"manifests", `SELECT * FROM manifests WHERE id IN ` + ownManifests},
	{"manifest_items", `SELECT * FROM manifest_items WHERE manifest_id IN ` + ownManifests},
	{"boards", `SELECT * FROM board_entries WHERE task_id IN own_tasks OR conversation_id IN ` + directConversations},
	{"pauses", `SELECT task_id, kind, state, prompt, options, CASE WHEN decided_by = @person OR conversation_id IN ` + directConversations + ` THEN answer END AS answer, created_at, decided_at
		FROM pauses WHERE task_id IN own_tasks`},
	{"decisions", `SELECT kind, state, json_remove(answer, '$.quote') AS answer, decided_at FROM pauses WHERE decided_by = @person AND requester <> @person`},
	{"outbox", `SELECT ` + chatName + `, task_id, kind, text, file ->> 'name' AS file_name, state, created_at, sent_at FROM outbounds WHERE ` + ownOutbound + ` ORDER BY id`},
	{"memories", `SELECT e.id, agent, holder, type, content, tags, relations, created_at, updated_at FROM entries e JOIN shelves s ON s.id = shelf_id WHERE author = @person`},
	{"knowledge", `SELECT entry_id, place, body FROM texts WHERE entry_id IN (SELECT id FROM entries WHERE author = @person AND type = 'document') ORDER BY id`},
	{"jobs", `SELECT id, ` + chatName + `, thread, creator_name, creator_groups, name, message, reminder, at AS once_at, every / 1000000000 AS every_seconds, cron, zone,
		fresh, agent, model, policy, state, failures, next_at, fired_at, created_at FROM jobs WHERE creator = @person`},
	{"firings", `SELECT * FROM firings WHERE job_id IN (SELECT id FROM jobs WHERE creator = @person)`},
	{"experience", `SELECT * FROM experiences WHERE requester = @person`},
	{"role", `SELECT name, role, changed_at FROM people WHERE id = @person`},
	{"titles", `SELECT thread, title, pinned, project_id, active_at FROM console_threads WHERE @person = '` + string(ConsolePerson) + `'`},
	{"projects", `SELECT * FROM console_projects WHERE @person = '` + string(ConsolePerson) + `'`},
	{"links", `SELECT person FROM links WHERE circle = (SELECT circle FROM links WHERE person = @person) AND person <> @person`},
	{"model_calls", `SELECT task_id, agent, model, purpose, status, input_tokens, output_tokens, duration_ms, created_at FROM usages WHERE task_id IN own_tasks`},
	{"usage", `SELECT day, ` + chatName + `, agent, model, purpose, calls, input_tokens, output_tokens FROM usage_totals WHERE requester = @person ORDER BY day`},
}

const (
	directConversations = `(SELECT id FROM conversations WHERE chat_id IN own_chats)`
	ownManifests        = `(SELECT id FROM manifests WHERE conversation_id IN own_conversations OR turn_id IN own_tasks)`
)

// Export calls each with every record of a footprint, one list after another. Columns that end in _at are Instants.
func (r Reader) Export(f Footprint, each func(list string, record map[string]any) error) error {
	for _, e := range exports {
		if err := r.stream(named(e.query), f.names(), func(record map[string]any) error { return each(e.name, record) }); err != nil {
			return fmt.Errorf("export %s: %w", e.name, err)
		}
	}
	return nil
}

// stream holds one row at a time.
func (r Reader) stream(query string, names map[string]any, each func(map[string]any) error) error {
	found, err := r.db.Raw(query, names).Rows()
	if err != nil {
		return err
	}
	defer found.Close()
	for found.Next() {
		record := map[string]any{}
		if err := r.db.ScanRows(found, &record); err != nil {
			return err
		}
		if err := each(record); err != nil {
			return err
		}
	}
	return found.Err()
}
