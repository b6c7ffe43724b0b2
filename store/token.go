package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// APIChannel is the channel of those who call with a [Token].
const APIChannel = "api"

const maxTokenName = 32

// A Token admits callers to the API. Its secret is not kept.
type Token struct {
	// ID is its name, with a number if an earlier token had that name.
	ID, Name string
	// Hash is the [TokenHash] of its secret.
	Hash                 string
	Admin                bool
	CreatedAt, RevokedAt Instant
}

// TokenHash is a quick hash, since a secret is too long and random to be guessed.
func TokenHash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Person returns the caller who has the token and gives a user, which may be empty.
func (t Token) Person(user string) PersonID {
	return PersonID(APIChannel + ":" + t.ID + "/" + url.PathEscape(user))
}

// Caller undoes [Token.Person]. The token is empty for anyone on another channel.
func (p PersonID) Caller() (token, user string) {
	rest, ok := strings.CutPrefix(string(p), APIChannel+":")
	if !ok {
		return "", ""
	}
	token, user, _ = strings.Cut(rest, "/")
	user, _ = url.PathUnescape(user) // Person escaped it
	return token, user
}

// Nameless reports whether the person has no user id. Their request stands alone: it
// has no memory, nobody can be asked about it, and it leaves no work for later.
func (p PersonID) Nameless() bool {
	channel, user := p.Split()
	return user == "" || channel == APIChannel && strings.HasSuffix(user, "/")
}

// Tokens returns all tokens, revoked ones included, oldest first.
func (r Reader) Tokens() ([]Token, error) {
	return rows[Token](r, `SELECT * FROM tokens ORDER BY created_at, id`)
}

// AddToken stores a new token, and returns it with its secret.
func (tx *Tx) AddToken(name string, admin bool) (_ Token, secret string, _ error) {
	tx.alertNodes()
	name = strings.ToLower(name)
	if name == "" || len(name) > maxTokenName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return Token{}, "", fmt.Errorf("%.40q cannot name a token: use up to %d of a to z, digits, - and _", name, maxTokenName)
	}
	namesakes, err := rows[Token](tx.Reader, `SELECT * FROM tokens WHERE name = ?`, name)
	if err != nil {
		return Token{}, "", err
	}
	if slices.ContainsFunc(namesakes, func(t Token) bool { return t.RevokedAt == 0 }) {
		return Token{}, "", fmt.Errorf("there is already a token named %s: revoke it, or choose another name", name)
	}
	secret = "cg-" + rand.Text() + rand.Text()
	t := Token{ID: name, Name: name, Hash: TokenHash(secret), Admin: admin, CreatedAt: tx.Now}
	if len(namesakes) > 0 {
		t.ID = fmt.Sprint(name, ".", len(namesakes)+1)
	}
	return t, secret, tx.db.Create(&t).Error
}

// RevokeToken revokes the token in force that has a name or an id.
func (tx *Tx) RevokeToken(name string) (Token, error) {
	tx.alertNodes()
	name = strings.ToLower(name)
	found, err := rows[Token](tx.Reader, `SELECT * FROM tokens WHERE revoked_at = 0 AND ? IN (name, id)`, name)
	if err != nil {
		return Token{}, err
	}
	if len(found) == 0 {
		return Token{}, fmt.Errorf("no token named %.40q is in force: `clawgate token list` shows those that are", name)
	}
	return found[0], tx.exec(`UPDATE tokens SET revoked_at = ? WHERE id = ?`, tx.Now, found[0].ID)
}

// ofToken is true of a requester who is one of a token's callers, given its nameless one.
const ofToken = `instr(requester, ?) = 1`

const openOfToken = ` FROM tasks INDEXED BY tasks_open WHERE position = 0 AND parent_id = 0 AND ` + ofToken

// OpenTasksOfToken returns the tasks of a token's callers that have not ended and are no children. Their input is left out.
func (r Reader) OpenTasksOfToken(t Token) ([]Task, error) {
	return rows[Task](r, `SELECT id, conversation_id`+openOfToken, t.Person(""))
}

// CountOpenTasksOfToken counts what [Reader.OpenTasksOfToken] returns.
func (r Reader) CountOpenTasksOfToken(t Token) (n int, _ error) {
	err := r.db.Raw(`SELECT count(*)`+openOfToken, t.Person("")).Scan(&n).Error
	return n, err
}

// PendingOfToken returns the pending pauses after some id that a token is to see:
// those of its callers and, if it is an admin's, all that need an admin.
func (r Reader) PendingOfToken(t Token, after PauseID, most int) ([]*Pause, error) {
	return rows[*Pause](r, `SELECT * FROM pauses INDEXED BY pauses_awaited WHERE state = 'pending' AND id > ?
		AND (`+ofToken+` OR needs_admin AND ?) ORDER BY id LIMIT ?`, after, t.Person(""), t.Admin, most)
}
