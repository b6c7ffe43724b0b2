package store

import (
	"cmp"
	"math"
)

// These methods reach across scopes. They serve a person's right to their data, the console and the daily review, and no turn.

// ExperiencesBy returns all that was learned from a person's requests, under every agent and in every chat.
// What has been promoted is nobody's.
func (r Reader) ExperiencesBy(person PersonID) ([]*Experience, error) {
	return rows[*Experience](r, `SELECT * FROM experiences WHERE requester = ? AND chat_id <> 0 ORDER BY id`, person)
}

// EraseExperiencesBy removes what [Reader.ExperiencesBy] returns.
func (tx *Tx) EraseExperiencesBy(person PersonID) error {
	return tx.exec(`DELETE FROM experiences WHERE requester = ? AND chat_id <> 0`, person)
}

// ExperiencesOf returns a page of an agent's entries in some state, from all its chats, the newest first, and unless before is zero, older than that.
func (r Reader) ExperiencesOf(agent string, state ExperienceState, most int, before ExperienceID) ([]*Experience, error) {
	return rows[*Experience](r, `SELECT * FROM experiences WHERE agent = ? AND state = ? AND id < ? ORDER BY id DESC LIMIT ?`, agent, state, cmp.Or(before, math.MaxInt64), most)
}

// AnyExperience returns an entry that people may see, whatever its scope, or nil.
func (r Reader) AnyExperience(id ExperienceID) (*Experience, error) {
	return first(rows[*Experience](r, `SELECT * FROM experiences WHERE id = ? AND state <> 'watched'`, id))
}

// NewestExperiences returns, for each chat and agent with pending or accepted entries of their own, the newest of those.
func (r Reader) NewestExperiences() ([]*Experience, error) {
	return rows[*Experience](r, `SELECT * FROM experiences WHERE id IN (SELECT max(e.id) FROM experiences e
		JOIN conversations c ON c.id = e.conversation_id WHERE e.state IN ('pending', 'accepted') GROUP BY e.chat_id, e.agent) ORDER BY id`)
}
