package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// noting is the first transaction. It records what will be hard to tell once some rows are gone: where the person has been, and
// which other chats' prompts may have held their memories. Those are their linked accounts', and all (0) if they wrote for a whole agent.
const noting = `INSERT INTO erasing SELECT CAST(@person AS TEXT), id, TRUE FROM chats WHERE id IN own_chats OR id IN shared_chats
	UNION ALL SELECT @person, id, FALSE FROM chats WHERE direct AND channel || ':' || address IN (SELECT person FROM links WHERE circle = (SELECT circle FROM links WHERE person = @person))
	UNION ALL SELECT @person, 0, FALSE WHERE EXISTS (SELECT 1 FROM entries JOIN shelves ON shelves.id = shelf_id WHERE author = @person AND holder = 'agent')`

// echoing names the conversations of others whose prompts may have held the person's words or memories.
const echoing = `(SELECT id FROM conversations WHERE chat_id IN shared_chats OR chat_id IN (SELECT chat_id FROM erasing WHERE person = @person AND NOT visited)
	OR EXISTS (SELECT 1 FROM erasing WHERE person = @person AND erasing.chat_id = 0))`

// quoting finds other people's messages in groups that quote one of the person's, or an answer to one.
// IS TRUE makes PostgreSQL look the keys up in a hash table, whatever it guesses their number to be.
const quoting = `SELECT id FROM tasks WHERE conversation_id IN shared_conversations AND (` + chatOfTask + ` || ' ' || (input -> 'quote' ->> 'id') IN (
	SELECT ` + chatOfTask + ` || ' ' || (input ->> 'id') FROM tasks WHERE id IN own_tasks
	UNION ALL SELECT chat_id || ' ' || message_id FROM outbounds WHERE chat_id IN shared_chats AND (task_id IN own_tasks) IS TRUE AND message_id <> '')) IS TRUE`

const chatOfTask = `(SELECT chat_id FROM conversations c WHERE c.id = tasks.conversation_id)`

// mentioning finds the turns in the person's groups in which the gateway may have named them.
const mentioning = `SELECT DISTINCT task_id FROM steps WHERE task_id IN (SELECT id FROM tasks WHERE conversation_id IN shared_conversations)
	AND (role = 'user' AND instr(text, '(' || @person || ')]') > 0 OR role <> 'assistant' AND instr(text, ', by ' || @person || '): ') > 0)`

const (
	ownPauses = `(SELECT id FROM pauses WHERE task_id IN own_tasks)`
	// unsentTexts finds the texts that no call on record has sent.
	unsentTexts = `SELECT hash FROM trace_texts WHERE hash NOT IN (SELECT CAST(value AS BIGINT)
		FROM (SELECT DISTINCT system_text, tools_text, recap_text FROM usages) AS sent, json_each(CAST(json_array(system_text, tools_text, recap_text) AS TEXT)))`
	// withoutTasks is false of a conversation in which someone else's job has fired meanwhile.
	withoutTasks = `NOT EXISTS (SELECT 1 FROM tasks WHERE conversation_id = conversations.id AND position > 0) AND NOT EXISTS (SELECT 1 FROM tasks
		WHERE conversation_id = conversations.id AND position = 0 AND state IN ('queued', 'running', 'waiting_input', 'waiting_approval', 'waiting_children'))`
	ofConsole = `@person = '` + string(ConsolePerson) + `'`
)

var deleteManifests = []string{`DELETE FROM manifest_items WHERE manifest_id IN batch`, `DELETE FROM manifests WHERE id IN batch`}

// erasures run in order, while other people's turns go on. So rows that lead to others go after those, and what is made from the person's
// words after the words. Each task, conversation and outbound that they delete is older than one that stays, so its id is not given out again.
var erasures = []pass{
	// The notice that the erasure has begun is newer than all these. An outcome that waits to be sent goes with its prompt.
	each(`SELECT id FROM outbounds WHERE id < (SELECT max(id) FROM outbounds) AND amends IN (SELECT id FROM outbounds
		WHERE task_id IN own_tasks OR pause_id IN `+ownPauses+` OR pause_id IN (SELECT id FROM pauses WHERE decided_by = @person))`,
		`DELETE FROM outbounds WHERE id IN batch`),
	each(`SELECT id FROM outbounds WHERE task_id IN own_tasks OR pause_id IN `+ownPauses+`
		OR (chat_id IN shared_chats OR instr(text, @person) > 0) AND `+spentOutbound+`
		OR chat_id IN own_chats AND id < (SELECT max(id) FROM outbounds WHERE created_at <= @asked AND chat_id = (SELECT chat_id FROM conversations WHERE id = @conversation))
			AND pause_id NOT IN (SELECT id FROM pauses WHERE state = 'pending')`,
		`DELETE FROM outbounds WHERE id IN batch`),
	each(`SELECT id FROM pauses WHERE decided_by = @person`,
		`UPDATE steps SET text = @erased WHERE role = 'tool' AND instr(text, '[Answered by ' || @person || ']') = 1
			AND task_id IN (SELECT task_id FROM pauses WHERE id IN batch)`,
		`UPDATE pauses SET decided_by = '', answer = CASE WHEN answer IS NOT NULL THEN '{"text":"`+ErasedText+`"}' END WHERE id IN batch`),
	each(`SELECT id FROM board_entries WHERE conversation_id IN own_conversations OR task_id IN own_tasks OR stands_for IN own_tasks
		OR (conversation_id, board) IN (SELECT conversation_id, board FROM board_entries WHERE stands_for IN own_tasks) ORDER BY stands_for IN own_tasks`,
		`DELETE FROM board_entries WHERE id IN batch`),
	each(`SELECT id FROM manifests WHERE id IN `+ownManifests, deleteManifests...),
	each(`SELECT id FROM tasks WHERE id IN own_tasks UNION SELECT id FROM tasks WHERE conversation_id IN own_conversations`,
		`DELETE FROM pauses WHERE task_id IN batch`,
		`DELETE FROM refs WHERE task_id IN batch`,
		`DELETE FROM steps WHERE task_id IN batch`,
		`DELETE FROM usages WHERE task_id IN batch`,
		`DELETE FROM tasks WHERE id IN batch AND EXISTS (SELECT 1 FROM conversations c WHERE c.id = conversation_id AND c.id < @conversation AND +chat_id IN own_chats)`,
		`UPDATE tasks SET requester = '', requester_name = '', `+blankTask+` WHERE id IN batch`),
	each(`SELECT id FROM conversations WHERE id IN own_conversations`,
		`DELETE FROM refs WHERE conversation_id IN batch`,
		`DELETE FROM recaps WHERE conversation_id IN batch`,
		`DELETE FROM citations WHERE conversation_id IN batch`,
		`DELETE FROM deletions WHERE conversation_id IN batch`,
		`DELETE FROM conversations WHERE id IN batch AND `+withoutTasks),

	// From this commit on, no run stores what it has made from the person's words. A group's recaps are written again from what is left.
	once(`UPDATE conversations SET erasures = erasures + 1 WHERE id IN `+echoing,
		`DELETE FROM recaps WHERE conversation_id IN shared_conversations`,
		`DELETE FROM citations WHERE conversation_id IN shared_conversations`,
		`UPDATE conversations SET recapped = 0, work_dir = '' WHERE id IN shared_conversations`),
	each(`SELECT DISTINCT task_id FROM usages WHERE system_text <> -1 AND task_id IN (SELECT id FROM tasks WHERE conversation_id IN `+echoing+`)`,
		`UPDATE usages SET system_text = -1, recap_text = CASE WHEN recap_text = 0 THEN 0 ELSE -1 END, recipe = CASE WHEN recipe -> 'unstored' IS NULL THEN recipe END
			WHERE task_id IN batch`),
	// A call that sends a text after the second search dates it today again, and so keeps it.
	each(unsentTexts, `UPDATE trace_texts SET used_on = @yesterday WHERE used_on > @yesterday AND hash IN batch`),
	each(unsentTexts, `DELETE FROM trace_texts WHERE used_on <= @yesterday AND hash IN batch`),

	once(`UPDATE people SET name = '' WHERE id = @person`, // their rank stays, or erasing would undo a removal
		`DELETE FROM knocks WHERE person = @person`,
		`DELETE FROM receipts WHERE requester = @person`,
		`UPDATE usage_totals SET erased = TRUE WHERE requester = @person`,
		`DELETE FROM console_threads WHERE `+ofConsole+` AND thread NOT IN (SELECT thread FROM conversations WHERE chat_id IN own_chats)`,
		`UPDATE console_threads SET title = '', named = FALSE, project_id = 0 WHERE `+ofConsole,
		`DELETE FROM console_projects WHERE `+ofConsole,
		`UPDATE chats SET spoken = FALSE, zone = '' WHERE id IN own_chats`,
		`DELETE FROM erasing WHERE person = @person`),
}

// Erase removes a footprint, whose tasks have all ended, in many short transactions. If it is cut short, erasing the footprint that is
// then left completes it. Its request must be the first task of a new conversation. Until [Store.Scrub], what it removes may still be in the database's files.
func (s *Store) Erase(f Footprint, write WriteFunc) error {
	person, names := f.request.Requester, f.names()
	err := write(func(tx *Tx) error {
		return errors.Join(tx.exec(named(noting), names), tx.Unlink(person), tx.EraseExperiencesBy(person))
	})
	if err != nil {
		return err
	}
	if err := s.eraseRecords(person, write); err != nil {
		return err
	}
	if err := s.eraseMentions(person, write, names); err != nil {
		return err
	}
	if err := s.runPasses(erasures, write, names); err != nil {
		return err
	}
	return write((*Tx).unnameTotals)
}

// eraseRecords removes what a person has written, and what is kept for them.
func (s *Store) eraseRecords(person PersonID, write WriteFunc) error {
	entries, err := s.entriesBy(person)
	for len(entries) > 0 && err == nil {
		batch := entries[:min(len(entries), batchSize)]
		if i := slices.IndexFunc(batch, func(e *Entry) bool { return e.Type == Document }); i >= 0 { // which is many rows by itself
			batch = batch[:i+1]
		}
		entries, err = entries[len(batch):], write(func(tx *Tx) error { return tx.deleteEntries(batch...) })
	}
	if err != nil {
		return err
	}
	return write(func(tx *Tx) error {
		return errors.Join(tx.EraseRecordsBy(person), tx.EraseRecordsHeldBy(PersonHolder(person)))
	})
}

// eraseMentions removes the lines with which the gateway has told the model of the
// person in others' turns: quotations, paused requests, and memories that were found.
func (s *Store) eraseMentions(person PersonID, write WriteFunc, names map[string]any) error {
	quotes, err := rows[TaskID](s.Reader, named(quoting), names)
	if err != nil {
		return err
	}
	err = inBatches(write, quotes, func(tx *Tx, batch listOf[TaskID]) error {
		const turns = `role = 'user' AND task_id IN (SELECT coalesce(nullif(joined_to, 0), id) FROM tasks WHERE id ` + among + `)`
		return errors.Join(tx.dropLines(turns, batch, func(line string) bool { return strings.HasPrefix(line, "[In reply to ") }),
			tx.exec(`UPDATE tasks SET input = json_remove(input, '$.quote') WHERE id `+among, batch))
	})
	if err != nil {
		return err
	}
	mentions, err := rows[TaskID](s.Reader, named(mentioning), names)
	if err != nil {
		return err
	}
	return inBatches(write, mentions, func(tx *Tx, batch listOf[TaskID]) error {
		return tx.dropLines(`role <> 'assistant' AND task_id `+among, batch, func(line string) bool {
			return strings.HasPrefix(line, "[") && strings.HasSuffix(line, "("+string(person)+")]") || showsMemoryOf(string(person), line)
		})
	})
}

// dropLines takes some lines out of the steps that meet a condition on some tasks.
func (tx *Tx) dropLines(condition string, tasks listOf[TaskID], unwanted func(line string) bool) error {
	steps, err := rows[Step](tx.Reader, `SELECT task_id, seq, text FROM steps WHERE `+condition, tasks)
	for _, step := range steps {
		if left := strings.Join(slices.DeleteFunc(strings.Split(step.Text, "\n"), unwanted), "\n"); left != step.Text && err == nil {
			err = tx.exec(`UPDATE steps SET text = ? WHERE task_id = ? AND seq = ?`, cmp.Or(left, ErasedText), step.TaskID, step.Seq)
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
