package store

import (
	"cmp"
	"slices"
)

// An ExperienceID names an [Experience].
type ExperienceID int64

// An ExperienceKind says what an experience was learned from.
type ExperienceKind string

// The kinds.
const (
	Workflow    ExperienceKind = "workflow"     // a run that went well
	Lesson      ExperienceKind = "lesson"       // a failure that recurs
	SkillUpdate ExperienceKind = "skill_update" // a skill that keeps failing or being corrected
)

// An ExperienceState says how far an experience has come.
type ExperienceState string

// The states. One that is watched has not yet recurred often enough to be a candidate, and is shown to nobody.
const (
	ExperienceWatched  ExperienceState = "watched"
	ExperiencePending  ExperienceState = "pending"
	ExperienceAccepted ExperienceState = "accepted"
	ExperienceRejected ExperienceState = "rejected"
)

// An Experience is know-how about a kind of task.
type Experience struct {
	ID    ExperienceID
	Agent string
	// ChatID, ConversationID and Requester say where it was first seen. All are zero once it is promoted.
	ChatID         ChatID
	ConversationID ConversationID
	Requester      PersonID

	Kind ExperienceKind
	// Signature is the kind of task, and Object the type of thing that it was done to.
	Signature, Object string
	// Steps are those of a workflow, or the one that failed. Advice holds whole sentences.
	Steps  []string `gorm:"serializer:json"`
	Advice []string `gorm:"serializer:json"`
	// Risky says that it comes from work that deleted or overwrote.
	Risky bool
	// Skill names the skill to update, and SkillDigest is that of the text that the update is for.
	Skill, SkillDigest string

	State  ExperienceState
	Pinned bool
	// Seen counts the times that it has occurred in its chat.
	Seen      int
	CreatedAt Instant `gorm:"autoCreateTime:false"`
	UpdatedAt Instant `gorm:"autoUpdateTime:false"`
}

// Promoted reports whether it holds in all of its agent's chats.
func (e *Experience) Promoted() bool { return e.ChatID == 0 }

// Says reports whether e holds all that other does.
func (e *Experience) Says(other *Experience) bool {
	lacks := func(advice string) bool { return !slices.Contains(e.Advice, advice) }
	return e.Kind == other.Kind && e.Signature == other.Signature && e.Object == other.Object && e.Skill == other.Skill &&
		slices.Equal(e.Steps, other.Steps) && !slices.ContainsFunc(other.Advice, lacks)
}

// An ExperienceScope reaches what one agent has learned in one chat, and what has been promoted to that agent.
type ExperienceScope struct {
	agent string
	chat  ChatID
}

// ExperienceScope returns the scope of the conversation's turns and commands.
func (c *Conversation) ExperienceScope() ExperienceScope {
	return ExperienceScope{cmp.Or(c.Agent, DefaultAgent), c.ChatID}
}

// Scope returns the scope that the experience is in.
func (e *Experience) Scope() ExperienceScope { return ExperienceScope{e.Agent, e.ChatID} }

// experiences is the one query by which a turn, a command or a report finds any. The condition may be followed by an order.
func (r Reader) experiences(s ExperienceScope, condition string, args ...any) ([]*Experience, error) {
	return rows[*Experience](r, `SELECT * FROM experiences WHERE chat_id IN (?, 0) AND agent = ? AND `+condition, append([]any{s.chat, s.agent}, args...)...)
}

// Experiences returns a scope's pending entries and then its accepted ones: the pinned first, then the newest.
func (r Reader) Experiences(s ExperienceScope) ([]*Experience, error) {
	return r.experiences(s, `state IN ('pending', 'accepted') ORDER BY state DESC, pinned DESC, id DESC`)
}

// Experience returns one of a scope's entries that people may see, or nil.
func (r Reader) Experience(s ExperienceScope, id ExperienceID) (*Experience, error) {
	return first(r.experiences(s, `id = ? AND state <> 'watched'`, id))
}

// ExperiencesFor returns a scope's entries for one kind of task, in every state: the pinned first, then the most seen.
func (r Reader) ExperiencesFor(s ExperienceScope, signature, object string) ([]*Experience, error) {
	return r.experiences(s, `signature = ? AND object = ? ORDER BY pinned DESC, seen DESC, id DESC`, signature, object)
}

// SaveExperience stores a new or changed entry, and completes it.
func (tx *Tx) SaveExperience(e *Experience) error {
	if e.UpdatedAt = tx.Now; e.ID == 0 {
		e.CreatedAt = tx.Now
		return tx.db.Create(e).Error
	}
	return tx.db.Select("*").Updates(e).Error
}

// DeleteExperience removes an entry.
func (tx *Tx) DeleteExperience(e *Experience) error {
	return tx.exec(`DELETE FROM experiences WHERE id = ?`, e.ID)
}

// TrimExperiences keeps only so many of a chat's own entries in some state: those that were last seen or decided.
func (tx *Tx) TrimExperiences(s ExperienceScope, state ExperienceState, keep int) error {
	return tx.exec(`DELETE FROM experiences WHERE id IN (SELECT id FROM experiences WHERE chat_id = ? AND agent = ? AND state = ?
		ORDER BY updated_at DESC, id DESC LIMIT -1 OFFSET ?)`, s.chat, s.agent, state, keep)
}
