package store

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// keyLifetime outlasts any platform's redeliveries.
	keyLifetime = 7 * 24 * time.Hour
	// detailLifetime is that of a model call's record, and of an outbound that has been delivered or given up.
	detailLifetime = 30 * 24 * time.Hour
)

// spentOutbound is true of an outbound that nothing will send, amend or answer. The
// newest is never spent, since its id would be given out again.
const spentOutbound = `state IN ('sent', 'failed') AND id < (SELECT max(id) FROM outbounds)
	AND NOT EXISTS (SELECT 1 FROM pauses JOIN tasks ON tasks.id = pauses.task_id WHERE pauses.id = outbounds.pause_id AND tasks.position = 0)
	AND NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id = outbounds.task_id AND position = 0)
	AND id NOT IN (SELECT amends FROM outbounds WHERE state <> 'sent' AND state <> 'failed')`

// spentBackground is true of background work that has ended, and that nothing names. The newest task stays, for its id.
const spentBackground = `position > 0 AND +conversation_id IN (SELECT id FROM conversations WHERE about <> 0) AND id < (SELECT max(id) FROM tasks)
	AND NOT EXISTS (SELECT 1 FROM steps WHERE task_id = tasks.id) AND id NOT IN (SELECT task_id FROM outbounds WHERE state <> 'sent')`

// An expiry is the rows of a table that have outlived their use.
type expiry struct {
	table     string
	key       []string // its columns, each with its type
	condition string
	before    any
}

// Sweep removes what is past its time. It looks for rows beside the writer, and then
// removes a few at a time, so that no other write waits for long. It stops early if ctx ends.
func (s *Store) Sweep(ctx context.Context) error {
	if err := s.FinishDeletions(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("empty deleted conversations: %w", err)
	}
	now := Now()
	old := now.Add(-detailLifetime)
	for _, e := range []expiry{
		{"inbound_keys", []string{"channel TEXT", "key TEXT"}, `created_at < ?`, now.Add(-keyLifetime)},
		{"notes", []string{"channel TEXT", "key TEXT"}, `channel = '` + volumeNotes + `' AND key < ?`, now.Day()},
		{"link_requests", []string{"code TEXT"}, `expires_at < ?`, now},
		{"knocks", []string{"person TEXT"}, `expires_at < ?`, now},
		{"outbounds", []string{"id BIGINT"}, `CASE WHEN sent_at > created_at THEN sent_at ELSE created_at END < ? AND NOT kept AND ` + spentOutbound, old},
		{"usages", []string{"task_id BIGINT", "n BIGINT"}, `created_at < ?`, old},
		{"tasks", []string{"id BIGINT"}, `ended_at < ? AND ` + spentBackground, old},
		{"trace_texts", []string{"hash BIGINT"}, `used_on < ?`, old.Day()},
	} {
		if err := s.expire(ctx, e); err != nil {
			return fmt.Errorf("sweep %s: %w", e.table, err)
		}
	}
	if err := pruneUpgradeCopies(s.dir); err != nil {
		return fmt.Errorf("sweep the copies that upgrades have left: %w", err)
	}
	if err := s.sweepRequests(ctx, now); err != nil {
		return fmt.Errorf("sweep the API's requests: %w", err)
	}
	return s.Write(func(tx *Tx) error {
		if tx.Shared() {
			if err := tx.exec(`DELETE FROM writers WHERE committed_at < ?`, old.Time()); err != nil {
				return err
			}
		}
		return tx.unnameTotals()
	})
}

func (s *Store) expire(ctx context.Context, e expiry) error {
	columns, types := make([]string, len(e.key)), make([]string, len(e.key))
	for i, column := range e.key {
		columns[i], types[i], _ = strings.Cut(column, " ")
	}
	key := strings.Join(columns, ", ")
	parts := func(array string) string {
		all := make([]string, len(e.key))
		for i := range all {
			all[i] = fmt.Sprintf("CAST(%s ->> %d AS %s)", array, i, types[i])
		}
		return strings.Join(all, ", ")
	}
	for last := ""; ctx.Err() == nil; {
		w := conditions{e.condition, []any{e.before}}
		where(&w, `(`+key+`) > (`+parts("CAST(? AS TEXT)")+`)`, last)
		keys, err := rows[string](s.Reader, `SELECT CAST(json_array(`+key+`) AS TEXT) FROM `+e.table+` WHERE `+w.sql+` ORDER BY `+key+` LIMIT ?`, append(w.args, batchSize)...)
		if len(keys) == 0 {
			return err
		}
		err = s.Write(func(tx *Tx) error {
			return tx.exec(`DELETE FROM `+e.table+` WHERE (`+key+`) IN (SELECT `+parts("value")+` FROM json_each(?)) AND `+e.condition,
				"["+strings.Join(keys, ",")+"]", e.before)
		})
		if err != nil {
			return err
		}
		last = keys[len(keys)-1]
	}
	return nil
}

// unnameTotals takes erased people and their direct chats out of the totals of past days. Today's must stay, for the caps.
func (tx *Tx) unnameTotals() error {
	return tx.rekeyTotals(`CAST('' AS TEXT), coalesce((SELECT id FROM chats WHERE id = chat_id AND NOT direct), 0)`, `erased AND requester <> '' AND day < ?`, nil, tx.Now.Day())
}
