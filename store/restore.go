package store

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// BusyConversations returns those that have a queued or a running task.
func (r Reader) BusyConversations() ([]ConversationID, error) {
	return rows[ConversationID](r, `SELECT DISTINCT conversation_id FROM tasks WHERE position = 0 AND state IN ('queued', 'running') ORDER BY 1`)
}

// PendingPauses returns every pause that waits for an answer.
func (r Reader) PendingPauses() ([]*Pause, error) {
	return rows[*Pause](r, `SELECT * FROM pauses WHERE state = 'pending' ORDER BY id`)
}

// UnsentOutbounds returns all that is pending or parked, in order.
func (r Reader) UnsentOutbounds() ([]*Outbound, error) {
	return withChats[Outbound](r, selectOutbound+`WHERE o.state <> 'sent' AND o.state IN ('pending', 'parked') ORDER BY o.id`)
}

// DueJobs returns the active jobs that are due by a time.
func (r Reader) DueJobs(by Instant) ([]*Job, error) {
	return withChats[Job](r, selectJob+`WHERE j.state = 'active' AND j.next_at <= ? ORDER BY j.next_at, j.id`, by)
}

// pathColumns are those in which the gateway keeps absolute paths for its own use. What people and models
// have written is not among them: in a command, another path could mean something else.
var pathColumns = []struct {
	table, key  string
	plain, json []string
}{
	{table: "conversations", key: "id", plain: []string{"work_dir"}},
	{table: "tasks", key: "id", json: []string{"brief"}},
	{table: "steps", key: "task_id, seq", json: []string{"detail"}},
	{table: "outbounds", key: "id", json: []string{"file"}},
	{table: "manifests", key: "id", plain: []string{"work_dir", "input_dir", "artifact_path", "final_path"}, json: []string{"plan"}},
	{table: "manifest_items", key: "manifest_id, seq", plain: []string{"path", "artifact"}},
}

// MovePaths passes the stored paths that begin with any of some folders through move.
func (tx *Tx) MovePaths(folders []string, move func(path string) string) error {
	if len(folders) == 0 {
		return nil
	}
	var literalStarts []string
	for _, folder := range folders {
		literalStarts = append(literalStarts, strings.TrimSuffix(jsonString(folder), `"`))
	}
	literals := regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	moveWithin := func(document string) string {
		return literals.ReplaceAllStringFunc(document, func(literal string) string {
			var value string
			if json.Unmarshal([]byte(literal), &value) != nil || move(value) == value {
				return literal
			}
			return jsonString(move(value))
		})
	}
	for _, t := range pathColumns {
		for _, column := range t.plain {
			if err := tx.rewrite(t.table, t.key, column, folders, move); err != nil {
				return err
			}
		}
		for _, column := range t.json {
			if err := tx.rewrite(t.table, t.key, column, literalStarts, moveWithin); err != nil {
				return err
			}
		}
	}
	return nil
}

func jsonString(s string) string {
	literal, _ := json.Marshal(s) // a string
	return string(literal)
}

// rewrite passes the values of a column that hold any of some texts through change.
func (tx *Tx) rewrite(table, key, column string, holding []string, change func(string) string) error {
	query := tx.db.Table(table).Select(key + ", " + column)
	for _, text := range holding {
		query = query.Or(fmt.Sprintf(`replace(%s, ?, '') <> %[1]s`, column), text)
	}
	var found []map[string]any
	err := query.Find(&found).Error
	for _, row := range found {
		value, _ := row[column].(string)
		delete(row, column)
		if changed := change(value); err == nil && changed != value {
			err = tx.db.Table(table).Where(row).Update(column, changed).Error
		}
	}
	if err != nil {
		return fmt.Errorf("move the paths in %s.%s: %w", table, column, err)
	}
	return nil
}
