package store

import "context"

// notDeleted is true of a conversation c unless what it holds is on its way out.
const notDeleted = `c.id NOT IN (SELECT conversation_id FROM deletions)`

// The newest outbound is only blanked, since its id would be given out again.
const (
	deleteOutbounds = `DELETE FROM outbounds WHERE id < (SELECT max(id) FROM outbounds) AND `
	blankOutbounds  = `UPDATE outbounds SET kept = FALSE, kind = 'notice', text = '', buttons = NULL, file = NULL WHERE `
)

// DeleteThread takes a thread of the console, whose tasks have all ended, out of view, and returns the files that it had
// been sent. [Store.FinishDeletions] removes what was said in it.
func (tx *Tx) DeleteThread(thread string, conversations []ConversationID) ([]*Outbound, error) {
	const isFile = keptApart + ` AND thread = ? AND kind = 'file'`
	files, err := rows[*Outbound](tx.Reader, `SELECT * FROM outbounds INDEXED BY outbounds_kept WHERE `+isFile, thread)
	exec := func(statement string, args ...any) {
		if err == nil {
			err = tx.exec(statement, args...)
		}
	}
	if len(files) > 0 {
		exec(deleteOutbounds+isFile, thread)
		exec(blankOutbounds+isFile, thread)
	}
	exec(`INSERT INTO deletions SELECT id, ?, (SELECT coalesce(max(id), 0) FROM outbounds) FROM conversations WHERE id `+among, thread, list(conversations))
	exec(`UPDATE conversations SET erasures = erasures + 1, thread = '', closed_at = created_at WHERE id `+among, list(conversations))
	exec(`DELETE FROM console_threads WHERE thread = ?`, thread)
	return files, err
}

// emptying removes what one deleted conversation holds. It, its tasks and its pauses stay as blank
// rows, since other chats' messages and runs that are ending may still name their ids.
var emptying = []pass{
	each(`SELECT id FROM outbounds WHERE `+keptApart+` AND thread = @thread AND id <= @last`, deleteOutbounds+`id IN batch`, blankOutbounds+`id IN batch`),
	each(`SELECT id FROM manifests WHERE conversation_id = @conversation`, deleteManifests...),
	// Children come first, as only their parents lead to them.
	each(`WITH RECURSIVE family (id) AS (SELECT id FROM tasks WHERE position > 0 AND conversation_id = @conversation UNION ALL SELECT child.id `+children+`)
		SELECT id FROM family ORDER BY id DESC`,
		deleteOutbounds+`thread <> '' AND kept AND task_id IN batch`,
		blankOutbounds+`thread <> '' AND kept AND task_id IN batch`,
		`UPDATE pauses SET prompt = '', options = NULL, subject = '', answer = NULL WHERE task_id IN batch`,
		`DELETE FROM refs WHERE task_id IN batch`,
		`DELETE FROM steps WHERE task_id IN batch`,
		`DELETE FROM usages WHERE task_id IN batch`,
		`UPDATE tasks SET `+blankTask+` WHERE id IN batch`),
	once(`DELETE FROM board_entries WHERE conversation_id = @conversation`,
		`DELETE FROM refs WHERE conversation_id = @conversation`,
		`DELETE FROM recaps WHERE conversation_id = @conversation`,
		`DELETE FROM citations WHERE conversation_id = @conversation`,
		`DELETE FROM deletions WHERE conversation_id = @conversation`),
}

// FinishDeletions empties the conversations that have been deleted, and lets other writes in meanwhile.
// If ctx ends or the process dies first, the next call goes on with them.
func (s *Store) FinishDeletions(ctx context.Context) error {
	begun, err := rows[struct {
		ConversationID ConversationID
		Thread         string
		LastOutbound   OutboundID
	}](s.Reader, `SELECT * FROM deletions`)
	write := func(change func(*Tx) error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.Write(change)
	}
	for _, d := range begun {
		if err == nil {
			err = s.runPasses(emptying, write, map[string]any{"conversation": d.ConversationID, "thread": d.Thread, "last": d.LastOutbound})
		}
	}
	return err
}

// BeingDeleted reports whether a conversation has been deleted, and has yet to be emptied.
func (r Reader) BeingDeleted(id ConversationID) (bool, error) {
	found, err := rows[ConversationID](r, `SELECT conversation_id FROM deletions WHERE conversation_id = ?`, id)
	return len(found) > 0, err
}
