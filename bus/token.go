package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/clawgate/clawgate/store"
)

// ErrRevoked means that a caller's token is no longer in force.
var ErrRevoked = errors.New("the token has been revoked")

// A Token is one that is in force.
type Token struct {
	store.Token
	// Lifetime ends once the token has been revoked.
	Lifetime context.Context
	end      context.CancelFunc
}

// A keyring holds the tokens in force, since roles are asked for at every step and inside transactions.
type keyring struct {
	mu           sync.RWMutex
	byID, byHash map[string]*Token
}

func newToken(stored store.Token) *Token {
	t := &Token{Token: stored}
	t.Lifetime, t.end = context.WithCancel(context.Background())
	return t
}

func (k *keyring) add(t *Token) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byID == nil {
		k.byID, k.byHash = map[string]*Token{}, map[string]*Token{}
	}
	k.byID[t.ID], k.byHash[t.Hash] = t, t
}

func (k *keyring) remove(t *Token) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byID, t.ID)
	delete(k.byHash, t.Hash)
}

func (k *keyring) hasAdmin() bool {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, t := range k.byID {
		if t.Admin {
			return true
		}
	}
	return false
}

// loadTokens is in a write, so that no change of this process comes in between.
func (b *Bus) loadTokens(tx *store.Tx) error {
	all, err := tx.Tokens()
	if err != nil {
		return fmt.Errorf("read the tokens: %w", err)
	}
	tx.OnCommit(func() {
		for _, stored := range all {
			if known := b.TokenOf(stored.Person("")); known == nil && stored.RevokedAt == 0 {
				b.tokens.add(newToken(stored))
			} else if known != nil && stored.RevokedAt != 0 {
				b.tokens.remove(known)
				known.end()
			}
		}
	})
	return nil
}

// TokenWith returns the token that has a secret, or nil.
func (b *Bus) TokenWith(secret string) *Token {
	hash := store.TokenHash(secret)
	b.tokens.mu.RLock()
	defer b.tokens.mu.RUnlock()
	return b.tokens.byHash[hash]
}

// TokenOf returns the token with which a person calls, or nil.
func (b *Bus) TokenOf(person PersonID) *Token {
	id, _ := person.Caller()
	if id == "" {
		return nil
	}
	b.tokens.mu.RLock()
	defer b.tokens.mu.RUnlock()
	return b.tokens.byID[id]
}

// CreateToken returns the secret of a new token.
func (b *Bus) CreateToken(name string, admin bool) (secret string, _ error) {
	err := b.transact(func(d *desk) (err error) {
		var stored store.Token
		stored, secret, err = d.tx.AddToken(name, admin)
		d.tx.OnCommit(func() { b.tokens.add(newToken(stored)) })
		return err
	})
	return secret, err
}

// RevokeToken revokes a token and, in the same transaction, stops all the work of its callers.
func (b *Bus) RevokeToken(name string) error {
	return b.transact(func(d *desk) error {
		stored, err := d.tx.RevokeToken(name)
		if err != nil {
			return err
		}
		if t := b.TokenOf(stored.Person("")); t != nil {
			b.tokens.remove(t) // now, for the writes that share this commit
			d.tx.OnRollback(func() { b.tokens.add(t) })
			d.tx.OnCommit(t.end)
		}
		open, err := d.tx.OpenTasksOfToken(stored)
		for _, task := range open {
			if err == nil {
				err = d.stopTask(task.ConversationID, task.ID, "")
			}
		}
		return err
	})
}
