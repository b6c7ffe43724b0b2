package store

import (
	"crypto/rand"
	"strings"

	"gorm.io/gorm/clause"
)

// A PauseID names a [Pause] inside the gateway. People know it by its Code.
type PauseID int64

// A PauseKind says what a pause waits for.
type PauseKind string

// The kinds.
const (
	PauseInput    PauseKind = "input"
	PauseApproval PauseKind = "approval"
)

// A PauseState says whether a pause is open, and if not, how it ended.
type PauseState string

// The states.
const (
	// PauseHeld is a question that waits its turn behind another to the same person.
	PauseHeld      PauseState = "held"
	PausePending   PauseState = "pending"
	PauseAnswered  PauseState = "answered"
	PauseApproved  PauseState = "approved"
	PauseRejected  PauseState = "rejected"
	PauseExpired   PauseState = "expired"
	PauseCancelled PauseState = "cancelled"
	// PauseLapsed is a request to run on the host whose files someone else has since changed.
	PauseLapsed PauseState = "lapsed"
)

// A Pause is a question or an approval on which a task waits.
type Pause struct {
	ID             PauseID
	Code           string
	TaskID         TaskID
	ConversationID ConversationID
	Requester      PersonID
	Kind           PauseKind
	State          PauseState
	// Prompt is Markdown, and Options are plain text.
	Prompt  string
	Options []string `gorm:"serializer:json"`
	// Subject is the exact call that an approval covers.
	Subject            string
	NeedsAdmin, OnHost bool
	// CanTrust lets the requester, an admin, also allow confined commands for the rest of the turn.
	CanTrust  bool
	Answer    *Message `gorm:"serializer:json"`
	DecidedBy PersonID

	CreatedAt, ExpiresAt, DecidedAt Instant
}

// AddPause stores a new pause, and sets its ID and its Code.
func (tx *Tx) AddPause(p *Pause) error {
	p.CreatedAt = tx.Now
	for {
		p.Code = strings.ToLower(rand.Text()[:6])
		if result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(p); result.Error != nil || result.RowsAffected > 0 {
			return result.Error
		}
	}
}

// MovePause stores p's state and decision if its stored state is still from,
// and reports whether it was. So of two answers, the first wins.
func (tx *Tx) MovePause(p *Pause, from PauseState) (bool, error) {
	result := tx.db.Where("state = ?", from).Select("state", "answer", "decided_by", "expires_at", "decided_at").Updates(p)
	if result.RowsAffected == 0 || from != PausePending {
		return result.RowsAffected > 0, result.Error
	}
	return true, tx.exec(`UPDATE outbounds SET awaited = FALSE WHERE pause_id <> 0 AND pause_id = ?`, p.ID)
}

// Pause returns a pause, or nil.
func (r Reader) Pause(id PauseID) (*Pause, error) {
	return first(rows[*Pause](r, `SELECT * FROM pauses WHERE id = ?`, id))
}

// PauseByCode returns the pause that people know by a code, or nil.
func (r Reader) PauseByCode(code string) (*Pause, error) {
	return first(rows[*Pause](r, `SELECT * FROM pauses WHERE code = ?`, code))
}

// NextToExpire returns the pending pause that expires first, or nil.
func (r Reader) NextToExpire() (*Pause, error) {
	return first(rows[*Pause](r, `SELECT * FROM pauses WHERE state = 'pending' ORDER BY expires_at LIMIT 1`))
}

// PendingOf returns a requester's oldest pending pauses.
func (r Reader) PendingOf(requester PersonID, most int) ([]*Pause, error) {
	return rows[*Pause](r, `SELECT * FROM pauses WHERE state = 'pending' AND requester = ? ORDER BY id LIMIT ?`, requester, most)
}

// PendingForAdmins returns the oldest pending requests that only an admin can approve.
func (r Reader) PendingForAdmins(most int) ([]*Pause, error) {
	return rows[*Pause](r, `SELECT * FROM pauses INDEXED BY pauses_awaited WHERE state = 'pending' AND needs_admin ORDER BY id LIMIT ?`, most)
}

// HostRequests returns a chat's requests to run on the host that have not begun
// to run, whether pending or approved, apart from those of one person.
func (r Reader) HostRequests(chat ChatID, except PersonID) ([]*Pause, error) {
	return rows[*Pause](r, `SELECT pauses.* FROM (SELECT id FROM conversations WHERE chat_id = ? AND closed_at = 0
			UNION ALL SELECT conversation_id FROM jobs WHERE chat_id = ? AND task_id <> 0) AS live
		CROSS JOIN tasks CROSS JOIN pauses
		WHERE tasks.conversation_id = live.id AND tasks.position = 0 AND NOT tasks.acting
		AND tasks.state IN ('waiting_approval', 'queued', 'running') AND tasks.requester <> ?
		AND pauses.id = tasks.pause_id AND pauses.on_host AND pauses.state IN ('pending', 'approved')`, chat, chat, except)
}
