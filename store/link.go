package store

import "crypto/rand"

// A LinkRequest is an attempt to link two accounts of one person.
type LinkRequest struct {
	Code string `gorm:"primaryKey"`
	// The Asker was given the code, and the Joiner, if there is one yet, entered it.
	Asker, Joiner             PersonID
	AskerName                 string
	AskerAgrees, JoinerAgrees bool
	ExpiresAt                 Instant
}

// AddLinkRequest stores a request in place of its asker's earlier one, and sets its Code.
func (tx *Tx) AddLinkRequest(request *LinkRequest) error {
	if err := tx.exec(`DELETE FROM link_requests WHERE asker = ? OR expires_at <= ?`, request.Asker, tx.Now); err != nil {
		return err
	}
	request.Code = rand.Text()[:10]
	return tx.db.Create(request).Error
}

// SaveLinkRequest stores a request's progress.
func (tx *Tx) SaveLinkRequest(request *LinkRequest) error { return tx.db.Save(request).Error }

// LinkRequest returns the request with a code, or nil if there is none or it has expired.
func (tx *Tx) LinkRequest(code string) (*LinkRequest, error) {
	return first(rows[*LinkRequest](tx.Reader, `SELECT * FROM link_requests WHERE code = ? AND expires_at > ?`, code, tx.Now))
}

// Link puts two accounts, and all those linked to either, in one circle.
func (tx *Tx) Link(a, b PersonID) error {
	tx.outdateStanding()
	circle := rand.Text()
	err := tx.exec(`UPDATE links SET circle = ? WHERE circle IN (SELECT circle FROM links WHERE person IN (?, ?))`, circle, a, b)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO links (person, circle) VALUES (?, ?), (?, ?) ON CONFLICT DO NOTHING`, a, circle, b, circle)
}

// Unlink takes an account out of its circle, and withdraws the requests that it is part of.
func (tx *Tx) Unlink(person PersonID) error {
	tx.outdateStanding()
	if err := tx.exec(`DELETE FROM link_requests WHERE asker = ? OR joiner = ?`, person, person); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM links WHERE person = ?`, person)
}

// Linked returns the other accounts in a person's circle.
func (r Reader) Linked(person PersonID) ([]PersonID, error) {
	return rows[PersonID](r, `SELECT person FROM links WHERE circle = (SELECT circle FROM links WHERE person = ?) AND person <> ? ORDER BY person`, person, person)
}
