package store

import (
	"context"
	"slices"
	"time"
)

// requestLifetime is that of a [Receipt], and of all that is stored of a nameless caller's request.
const requestLifetime = 24 * time.Hour

// A Receipt says what became of a request to the API.
type Receipt struct {
	// Key is the request's idempotency key, and Digest stands for what it asked.
	Key, Digest string
	Requester   PersonID
	// TaskID is the turn that the request began or let go on, if any. Its outbounds up to After were there before.
	TaskID TaskID
	After  OutboundID
	// Reply is what the gateway itself said at once, as to a command.
	Reply     string
	CreatedAt Instant
}

// Receipt returns the one with a key, or nil.
func (r Reader) Receipt(key string) (*Receipt, error) {
	return first(rows[*Receipt](r, `SELECT * FROM receipts WHERE key = ?`, key))
}

// AddReceipt stores a receipt whose key is new.
func (tx *Tx) AddReceipt(r Receipt) error { return tx.db.Create(&r).Error }

// TaskState returns the state of a task, or none if it is gone.
func (r Reader) TaskState(id TaskID) (state TaskState, _ error) {
	err := r.db.Raw(`SELECT state FROM tasks WHERE id = ?`, id).Scan(&state).Error
	return state, err
}

// TaskOutbounds returns what a task in a thread of the API has sent there after some outbound, in order.
func (r Reader) TaskOutbounds(task TaskID, chat ChatID, after OutboundID) ([]*Outbound, error) {
	return rows[*Outbound](r, `SELECT * FROM outbounds INDEXED BY outbounds_of_task
		WHERE thread <> '' AND task_id = ? AND id > ? AND chat_id = ? ORDER BY id`, task, after, chat)
}

// TokenCounts are those of some model calls.
type TokenCounts struct{ Input, Output, Cached int }

// TokenCountsOf adds up the calls that a turn and its children have made since some time.
func (r Reader) TokenCountsOf(turn TaskID, since Instant) (counts TokenCounts, _ error) {
	err := r.db.Raw(`WITH RECURSIVE family (id) AS (SELECT CAST(? AS BIGINT) UNION ALL SELECT child.id `+children+`)
		SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0), coalesce(sum(cached_tokens), 0)
		FROM family CROSS JOIN usages WHERE task_id = family.id AND created_at >= ?`, turn, since).Row().Scan(&counts.Input, &counts.Output, &counts.Cached)
	return counts, err
}

// spentRequests finds the turns of nameless callers that ended before some time. A turn that
// has the newest row of a table is left for later, since that id would be given out again.
const spentRequests = `SELECT c.id FROM chats CROSS JOIN conversations c INDEXED BY conversations_current CROSS JOIN tasks
	WHERE channel = '` + APIChannel + `' AND address LIKE '%/' AND c.chat_id = chats.id AND c.closed_at = 0
	AND tasks.conversation_id = c.id AND position > 0 AND ended_at < ?
	AND c.id < (SELECT max(id) FROM conversations)
	AND c.id <> (SELECT conversation_id FROM tasks ORDER BY id DESC LIMIT 1)
	AND tasks.id <> coalesce((SELECT task_id FROM outbounds ORDER BY id DESC LIMIT 1), 0) ORDER BY c.id`

// sweepRequests removes old receipts, and the old conversations of nameless callers. Their usage stays in the totals.
func (s *Store) sweepRequests(ctx context.Context, now Instant) error {
	old := now.Add(-requestLifetime)
	if err := s.expire(ctx, expiry{"receipts", []string{"key TEXT"}, `created_at < ?`, old}); err != nil {
		return err
	}
	spent, err := rows[ConversationID](s.Reader, spentRequests, old)
	for batch := range slices.Chunk(spent, batchSize) {
		if err == nil && ctx.Err() == nil {
			err = s.Write(func(tx *Tx) error { return tx.deleteRequests(list(batch)) })
		}
	}
	return err
}

// These delete the rows of some conversations, and of their tasks.
var (
	requestRows = []string{
		`manifest_items WHERE manifest_id IN (SELECT id FROM manifests WHERE conversation_id ` + among + `)`,
		`manifests WHERE conversation_id ` + among, `board_entries WHERE conversation_id ` + among,
		`citations WHERE conversation_id ` + among, `refs WHERE conversation_id ` + among,
	}
	requestTaskRows = []string{
		`outbounds WHERE thread <> '' AND task_id ` + among, `usages WHERE task_id ` + among, `steps WHERE task_id ` + among, `tasks WHERE id ` + among,
	}
)

// deleteRequests removes conversations that have had one turn.
func (tx *Tx) deleteRequests(conversations listOf[ConversationID]) error {
	tasks, err := rows[TaskID](tx.Reader, `WITH RECURSIVE family (id) AS (SELECT id FROM tasks WHERE position > 0 AND conversation_id `+among+`
		UNION ALL SELECT child.id `+children+`) SELECT id FROM family`, conversations)
	deleteAll := func(tables []string, ids any) {
		for _, table := range tables {
			if err == nil {
				err = tx.exec(`DELETE FROM `+table, ids)
			}
		}
	}
	deleteAll(requestRows, conversations)
	deleteAll(requestTaskRows, list(tasks))
	deleteAll([]string{`conversations WHERE id ` + among}, conversations)
	return err
}
