package store

import (
	"regexp"
	"strings"
	"sync"
	"time"
)

// The kinds of task that serve a person's rights over their data.
const (
	TaskExport TaskKind = "export"
	// TaskErase cannot be stopped.
	TaskErase TaskKind = "erase"
	// taskErased is all that is left of a task in a group: it keeps its place, so that positions never go back.
	taskErased TaskKind = "erased"
)

// blankTask sets the columns of a task that is erased or deleted.
const blankTask = `kind = '` + string(taskErased) + `', input = '{}', failure = '', report = NULL, brief = NULL, parent_id = 0, pause_id = 0, lease = 0`

// OpenTasksOf returns a person's tasks that have not ended and are no children.
func (r Reader) OpenTasksOf(person PersonID) ([]Task, error) {
	return rows[Task](r, `SELECT * FROM tasks INDEXED BY tasks_open WHERE position = 0 AND parent_id = 0 AND requester = ?`, person)
}

// Withdraw comes before an erasure, and sees to it that nothing adds to what will be erased:
// it removes the person's jobs, and closes the conversations of this chat and of any other direct chat of theirs.
func (tx *Tx) Withdraw(person PersonID, chat ChatID) error {
	if err := tx.EraseJobsBy(person); err != nil {
		return err
	}
	return tx.exec(`UPDATE conversations SET closed_at = ? WHERE closed_at = 0 AND (chat_id = ? OR chat_id IN (SELECT id FROM chats WHERE direct)
		AND EXISTS (SELECT 1 FROM tasks WHERE conversation_id = conversations.id AND position > 0 AND position = 1 AND requester = ?))`, tx.Now, chat, person)
}

// A Footprint is where a person has been, up to the task in which they ask for their data.
type Footprint struct {
	request Task
	tasks   []TaskID
	// Chats are their direct chats, and the groups in which they have had tasks or answered for others.
	Chats []Chat
}

// FootprintOf returns that of a task's requester.
func (r Reader) FootprintOf(request Task) (f Footprint, err error) {
	f.request = request
	if f.tasks, err = rows[TaskID](r, `SELECT id FROM tasks WHERE requester = ? AND id < ?`, request.Requester, request.ID); err != nil {
		return f, err
	}
	f.Chats, err = rows[Chat](r, named(`SELECT * FROM chats WHERE direct AND channel || ':' || address = @person OR id IN (
		SELECT chat_id FROM conversations WHERE id = @conversation OR id IN (SELECT conversation_id FROM tasks WHERE id IN own_tasks))
		OR NOT direct AND id IN (SELECT chat_id FROM conversations WHERE id IN (SELECT conversation_id FROM pauses WHERE decided_by = @person))
		OR id IN (SELECT chat_id FROM erasing WHERE person = @person AND visited)`), f.names())
	return f, err
}

// named lets a statement use the sets below, and the values of [Footprint.names]. It sends only the sets that are used, as some are large.
func named(statement string) string {
	const ids = `SELECT CAST(value AS BIGINT) AS value FROM json_each`
	sets := map[string]string{
		"own_tasks": ids + `(@tasks)`, "own_chats": ids + `(@direct)`, "shared_chats": ids + `(@groups)`,
		"own_conversations":    `SELECT id FROM conversations WHERE chat_id IN (` + ids + `(@direct)) AND id < @conversation`,
		"shared_conversations": `SELECT id FROM conversations WHERE chat_id IN (` + ids + `(@groups))`,
	}
	return setNames().ReplaceAllStringFunc(strings.ReplaceAll(statement, "\t", " "), func(test string) string {
		return `IN (` + sets[strings.TrimPrefix(test, "IN ")] + `)`
	})
}

var setNames = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bIN (own|shared)_\w+`) })

func (f Footprint) names() map[string]any {
	chats := map[bool][]ChatID{}
	for _, chat := range f.Chats {
		chats[chat.Direct] = append(chats[chat.Direct], chat.ID)
	}
	return map[string]any{
		"person": f.request.Requester, "conversation": f.request.ConversationID, "asked": f.request.CreatedAt,
		"tasks": list(f.tasks).json(), "direct": list(chats[true]).json(), "groups": list(chats[false]).json(), "erased": ErasedText,
		"yesterday": Now().Add(-25 * time.Hour).Day(),
	}
}

// An Upload is a person's message with attachments, or their answer to a question with some.
type Upload struct {
	ChatID         ChatID
	ConversationID ConversationID
	// Key is the task's id, or the pause's code.
	Key string
}

// Uploads returns those of a footprint.
func (r Reader) Uploads(f Footprint) ([]Upload, error) {
	return rows[Upload](r, named(`SELECT chat_id, conversation_id, key FROM (
		SELECT conversation_id, CAST(id AS TEXT) AS key FROM tasks WHERE id IN own_tasks AND input -> 'attachments' IS NOT NULL
		UNION ALL SELECT conversation_id, code FROM pauses WHERE decided_by = @person AND answer -> 'attachments' IS NOT NULL
		) AS uploads JOIN conversations ON conversations.id = conversation_id`), f.names())
}
