package store

import "crypto/rand"

// A Rank is what an admin has decided about a person or a group.
type Rank string

// The ranks. The empty one leaves the matter to the settings.
const (
	Admin  Rank = "admin"
	Member Rank = "member"
	// Removed keeps someone out whom the settings would let in.
	Removed Rank = "removed"
)

// A Person is someone, or a group, with a [Rank].
type Person struct {
	ID        PersonID
	Name      string
	Role      Rank
	ChangedBy PersonID
	ChangedAt Instant
}

// People returns all who have a rank, in the order in which they got it.
func (r Reader) People() ([]Person, error) {
	return rows[Person](r, `SELECT * FROM people ORDER BY changed_at, id`)
}

// SavePerson stores a rank, or forgets it if it is empty. Either answers the person's knock.
func (tx *Tx) SavePerson(p Person) error {
	tx.alertNodes()
	if err := tx.exec(`DELETE FROM knocks WHERE person = ?`, p.ID); err != nil {
		return err
	}
	if p.Role == "" {
		return tx.exec(`DELETE FROM people WHERE id = ?`, p.ID)
	}
	return tx.exec(`INSERT INTO people (id, name, role, changed_by, changed_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)
		DO UPDATE SET name = excluded.name, role = excluded.role, changed_by = excluded.changed_by, changed_at = excluded.changed_at`,
		p.ID, p.Name, p.Role, p.ChangedBy, p.ChangedAt)
}

// NameOf returns the name that a person was admitted or has knocked under, or else had in their direct chat, or "".
func (r Reader) NameOf(person PersonID) (string, error) {
	channel, user := person.Split()
	names, err := rows[string](r, `SELECT coalesce(
		(SELECT name FROM people WHERE id = ? AND name <> ''),
		(SELECT name FROM knocks WHERE person = ?),
		(SELECT requester_name FROM tasks WHERE position > 0 AND conversation_id = (SELECT c.id FROM conversations c JOIN chats ON chats.id = c.chat_id
			WHERE channel = ? AND address = ? AND direct AND thread = '' AND closed_at = 0) ORDER BY position DESC LIMIT 1),
		'')`, person, person, channel, user)
	if err != nil {
		return "", err
	}
	return names[0], nil
}

// OpenTurnsOn returns a channel's tasks that have not ended and are no children.
func (r Reader) OpenTurnsOn(channel string) ([]Task, error) {
	return rows[Task](r, `SELECT * FROM tasks INDEXED BY tasks_open WHERE position = 0 AND parent_id = 0
		AND EXISTS (SELECT 1 FROM conversations c JOIN chats ON chats.id = c.chat_id WHERE c.id = tasks.conversation_id AND channel = ?)`, channel)
}

// LiveJobsOn returns a channel's jobs that are active, or have a run under way.
func (r Reader) LiveJobsOn(channel string) ([]*Job, error) {
	return withChats[Job](r, selectJob+`WHERE chats.channel = ? AND (j.state = 'active' OR j.task_id <> 0) ORDER BY j.id`, channel)
}

// A Knock is a stranger's wish to be let in. Its code is no secret: it only spares them and the admin a long id.
type Knock struct {
	Person               PersonID
	Code, Name           string
	CreatedAt, ExpiresAt Instant
}

// Knocks returns those that have not expired, oldest first.
func (r Reader) Knocks() ([]Knock, error) {
	return rows[Knock](r, `SELECT * FROM knocks WHERE expires_at > ? ORDER BY created_at, person`, Now())
}

// AddKnock stores a knock and sets its Code. Only the latest few are kept.
func (tx *Tx) AddKnock(k *Knock, kept int) error {
	err := tx.exec(`DELETE FROM knocks WHERE person = ? OR person NOT IN (SELECT person FROM knocks ORDER BY created_at DESC, person LIMIT ?)`, k.Person, kept-1)
	for added := false; err == nil && !added; {
		k.Code = rand.Text()[:6]
		added, err = tx.changes(`INSERT INTO knocks (person, code, name, created_at, expires_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT (code) DO NOTHING`,
			k.Person, k.Code, k.Name, k.CreatedAt, k.ExpiresAt)
	}
	return err
}

// AddPairingCode stores the hash of a code. Only the latest few are kept.
func (tx *Tx) AddPairingCode(code string, expires Instant, kept int) error {
	err := tx.exec(`DELETE FROM pairing_codes WHERE hash NOT IN (SELECT hash FROM pairing_codes ORDER BY expires_at DESC, hash LIMIT ?)`, kept-1)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO pairing_codes (hash, expires_at) VALUES (?, ?)`, TokenHash(code), expires)
}

// TakePairingCode uses a code up, and reports whether it was in force.
func (tx *Tx) TakePairingCode(code string) (bool, error) {
	return tx.changes(`DELETE FROM pairing_codes WHERE hash = ? AND expires_at > ?`, TokenHash(code), tx.Now)
}

// VoidPairingCodes ends all that are in force.
func (tx *Tx) VoidPairingCodes() error { return tx.exec(`DELETE FROM pairing_codes`) }
