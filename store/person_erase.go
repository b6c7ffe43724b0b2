package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// echoing names the conversations of others whose prompts may have held the person's words or memories:
// those of their groups, those of their linked accounts, and all of them if they wrote for a whole agent.
const echoing = `(SELECT c.id FROM conversations c JOIN chats ON chats.id = chat_id WHERE chat_id IN shared_chats
	OR direct AND channel || ':' || address IN (SELECT person FROM links WHERE circle = (SELECT circle FROM links WHERE person = @person))
	OR EXISTS (SELECT 1 FROM entries JOIN shelves ON shelves.id = shelf_id WHERE author = @person AND holder = 'agent'))`

// quoting names other people's messages in groups that quote one of the person's, or an answer to one.
const quoting = `(SELECT t.id FROM tasks t JOIN conversations c ON c.id = t.conversation_id WHERE chat_id IN shared_chats AND (chat_id, input -> 'quote' ->> 'id') IN (
	SELECT chat_id, input ->> 'id' FROM tasks JOIN conversations ON conversations.id = conversation_id WHERE tasks.id IN own_tasks
	UNION ALL SELECT chat_id, message_id FROM outbounds WHERE task_id IN own_tasks AND message_id <> ''))`

const (
	ownPauses   = `(SELECT id FROM pauses WHERE task_id IN own_tasks)`
	doomedTasks = `(SELECT value FROM own_tasks UNION ALL SELECT id FROM tasks WHERE conversation_id IN own_conversations)`
)

// erasures run in order. Each task, conversation and outbound that they delete is older than one that stays, so its id is not given out again.
var erasures = []string{
	// What was made from the person's words for others. A group's recaps are written again from what is left.
	`UPDATE conversations SET erasures = erasures + 1 WHERE id IN ` + echoing,
	`UPDATE usages SET system_text = -1, recap_text = CASE WHEN recap_text = 0 THEN 0 ELSE -1 END, recipe = CASE WHEN recipe -> 'unstored' IS NULL THEN recipe END
		WHERE task_id IN (SELECT id FROM tasks WHERE conversation_id IN ` + echoing + `)`,
	`DELETE FROM recaps WHERE conversation_id IN own_conversations OR conversation_id IN shared_conversations`,
	`UPDATE conversations SET recapped = 0, work_dir = '' WHERE id IN shared_conversations`,
	`DELETE FROM citations WHERE conversation_id IN own_conversations OR conversation_id IN shared_conversations`,
	`UPDATE tasks SET input = json_remove(input, '$.quote') WHERE id IN ` + quoting,
	`UPDATE steps SET text = @erased WHERE role = 'tool' AND instr(text, '[Answered by ' || @person || ']') = 1
		AND task_id IN (SELECT task_id FROM pauses WHERE decided_by = @person)`,

	// The notice that the erasure has begun is newer than all these. An outcome that waits to be sent goes with its prompt.
	`DELETE FROM outbounds WHERE id < (SELECT max(id) FROM outbounds) AND amends IN (SELECT id FROM outbounds
		WHERE task_id IN own_tasks OR pause_id IN ` + ownPauses + ` OR pause_id IN (SELECT id FROM pauses WHERE decided_by = @person))`,
	`DELETE FROM outbounds WHERE task_id IN own_tasks OR pause_id IN ` + ownPauses + `
		OR (chat_id IN shared_chats OR instr(text, @person) > 0) AND ` + spentOutbound + `
		OR chat_id IN own_chats AND id < (SELECT max(id) FROM outbounds WHERE created_at <= @asked AND chat_id = (SELECT chat_id FROM conversations WHERE id = @conversation))
			AND pause_id NOT IN (SELECT id FROM pauses WHERE state = 'pending')`,
	`DELETE FROM pauses WHERE task_id IN own_tasks OR conversation_id IN own_conversations`,
	`UPDATE pauses SET decided_by = '', answer = CASE WHEN answer IS NOT NULL THEN '{"text":"` + ErasedText + `"}' END WHERE decided_by = @person`,

	`DELETE FROM board_entries WHERE conversation_id IN own_conversations OR task_id IN own_tasks OR stands_for IN own_tasks
		OR (conversation_id, board) IN (SELECT conversation_id, board FROM board_entries WHERE stands_for IN own_tasks)`,
	`UPDATE people SET name = '' WHERE id = @person`, // their rank stays, or erasing would undo a removal
	`DELETE FROM knocks WHERE person = @person`,
	`DELETE FROM receipts WHERE requester = @person`,
	`DELETE FROM manifest_items WHERE manifest_id IN ` + ownManifests,
	`DELETE FROM manifests WHERE id IN ` + ownManifests,
	`DELETE FROM refs WHERE task_id IN own_tasks OR conversation_id IN own_conversations`,
	`DELETE FROM steps WHERE task_id IN ` + doomedTasks,
	`DELETE FROM usages WHERE task_id IN ` + doomedTasks,
	`DELETE FROM trace_texts WHERE hash NOT IN (SELECT CAST(value AS BIGINT)
		FROM (SELECT DISTINCT system_text, tools_text, recap_text FROM usages) AS sent, json_each(CAST(json_array(system_text, tools_text, recap_text) AS TEXT)))`,
	`UPDATE usage_totals SET erased = TRUE WHERE requester = @person`,
	`DELETE FROM tasks WHERE conversation_id IN own_conversations`,
	`UPDATE tasks SET kind = '` + string(taskErased) + `', requester = '', requester_name = '', input = '{}', failure = '', report = NULL, brief = NULL,
		parent_id = 0, pause_id = 0, lease = 0 WHERE id IN own_tasks`,
	`DELETE FROM conversations WHERE id IN own_conversations`,
	`DELETE FROM console_threads WHERE @person = '` + string(ConsolePerson) + `' AND thread NOT IN (SELECT thread FROM conversations WHERE chat_id IN own_chats)`,
	`UPDATE console_threads SET title = '', named = FALSE, project_id = 0 WHERE @person = '` + string(ConsolePerson) + `'`,
	`DELETE FROM console_projects WHERE @person = '` + string(ConsolePerson) + `'`,
	`UPDATE chats SET spoken = FALSE, zone = '' WHERE id IN own_chats`,
}

// Erase removes a footprint, whose tasks have all ended. Its request must be the first task
// of a new conversation. Until [Store.Scrub], what it removes may still be in the database's files.
func (tx *Tx) Erase(f Footprint) error {
	if err := tx.eraseMentions(f); err != nil {
		return err
	}
	for _, statement := range erasures {
		if err := tx.exec(named(statement), f.names()); err != nil {
			return fmt.Errorf("%.40s: %w", statement, err)
		}
	}
	person := f.request.Requester
	for _, erase := range []func(PersonID) error{tx.EraseRecordsBy, tx.EraseExperiencesBy, tx.Unlink} {
		if err := erase(person); err != nil {
			return err
		}
	}
	if err := tx.EraseRecordsHeldBy(PersonHolder(person)); err != nil {
		return err
	}
	return tx.unnameTotals()
}

// eraseMentions removes the lines with which the gateway has told the model of the
// person in others' turns: quotations, paused requests, and memories that were found.
func (tx *Tx) eraseMentions(f Footprint) error {
	mentions, err := rows[struct {
		TaskID TaskID
		Seq    int
		Text   string
		Quotes bool
	}](tx.Reader, named(`SELECT task_id, seq, text, quotes FROM (
			SELECT task_id, seq, role, text, task_id IN (SELECT coalesce(nullif(joined_to, 0), id) FROM tasks WHERE id IN `+quoting+`) AS quotes
			FROM steps WHERE task_id IN (SELECT id FROM tasks WHERE conversation_id IN shared_conversations)) AS shared
		WHERE role = 'user' AND (quotes OR instr(text, '(' || @person || ')]') > 0) OR role <> 'assistant' AND instr(text, ', by ' || @person || '): ') > 0`), f.names())
	person := string(f.request.Requester)
	for _, m := range mentions {
		lines := slices.DeleteFunc(strings.Split(m.Text, "\n"), func(line string) bool {
			return m.Quotes && strings.HasPrefix(line, "[In reply to ") || strings.HasPrefix(line, "[") && strings.HasSuffix(line, "("+person+")]") ||
				showsMemoryOf(person, line)
		})
		if err == nil {
			err = tx.exec(`UPDATE steps SET text = ? WHERE task_id = ? AND seq = ?`, cmp.Or(strings.Join(lines, "\n"), ErasedText), m.TaskID, m.Seq)
		}
	}
	return err
}

// showsMemoryOf knows a line such as `#7 fact (chat, 2026-03-01, by telegram:2): "..."`, whatever comes before it.
func showsMemoryOf(person, line string) bool {
	label, _, quoted := strings.Cut(line, `): "`)
	return quoted && strings.HasSuffix(label, ", by "+person)
}

// FilesOf returns the outbounds of a footprint that may still have a copy of a file.
func (r Reader) FilesOf(f Footprint) ([]*Outbound, error) {
	return rows[*Outbound](r, named(`SELECT * FROM outbounds WHERE kind = 'file' AND task_id IN own_tasks`), f.names())
}

// ErrBeingRead means that a long read keeps old pages in the journal. It can be tried again.
var ErrBeingRead = errors.New("the database's journal is still being read")

// Scrub rewrites the database and empties its journal, so that nothing deleted is left in either.
// secure_delete is not enough: a page from which rows have been moved keeps copies of them in its free part.
// Writes wait meanwhile, for a time that grows with the database.
//
// PostgreSQL is only vacuumed, which frees the rows' space: what its log, replicas and backups keep is beyond reach anyway.
func (s *Store) Scrub() error {
	if s.Shared() {
		return s.db.Exec("VACUUM (SKIP_LOCKED)").Error
	}
	w := s.writer
	w.busy <- struct{}{}
	defer func() { <-w.busy }()
	defer w.db.Exec("PRAGMA temp_store = MEMORY")
	for _, statement := range []string{"PRAGMA temp_store = FILE", "VACUUM"} { // or else the copy would be made in memory
		if err := w.db.Exec(statement).Error; err != nil {
			return fmt.Errorf("rewrite the database: %w", err)
		}
	}
	outcome, err := rows[struct{ Busy bool }](Reader{w.db}, "PRAGMA wal_checkpoint(TRUNCATE)")
	if err == nil && outcome[0].Busy {
		return ErrBeingRead
	}
	return err
}
