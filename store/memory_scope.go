package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Layer says who shares an entry.
type Layer string

// The layers.
const (
	PersonLayer Layer = "person" // one person, in their direct chats
	ChatLayer   Layer = "chat"   // one group
	AgentLayer  Layer = "agent"  // everyone who uses the agent
)

// A Holder names one person, group or agent as the keeper of entries.
type Holder string

// AgentHolder keeps what all of an agent's chats read.
const AgentHolder = Holder(AgentLayer)

// PersonHolder keeps what one account saves in its direct chats.
func PersonHolder(person PersonID) Holder { return Holder(fmt.Sprint(PersonLayer, ":", person)) }

// ChatHolder keeps what is saved in a group.
func ChatHolder(chat ChatID) Holder { return Holder(fmt.Sprint(ChatLayer, ":", chat)) }

// Layer returns the layer that the holder is in.
func (h Holder) Layer() Layer {
	layer, _, _ := strings.Cut(string(h), ":")
	return Layer(layer)
}

// A Scope is all of memory and knowledge that one person may reach from one place. Each method
// for entries demands one, and finds rows only through [Reader.shelves]. The zero Scope reaches nothing.
type Scope struct {
	agent string
	// holders are read, and the first is written to.
	holders []Holder
	author  PersonID
	// curator lets the author change what others wrote in the first holder's layer.
	curator bool
}

// ScopeOf returns the scope of a requester in a conversation, as links and chats stand now.
// A requester without a user id, as an API caller may be, has the zero Scope.
func (r Reader) ScopeOf(conversation ConversationID, requester PersonID, byAdmin bool) (Scope, error) {
	c, err := r.Conversation(conversation)
	if c == nil || requester.Nameless() {
		return Scope{}, err
	}
	s := Scope{agent: cmp.Or(c.Agent, DefaultAgent), author: requester, curator: byAdmin || c.Chat.Direct}
	if !c.Chat.Direct {
		s.holders = []Holder{ChatHolder(c.ChatID), AgentHolder}
		return s, nil
	}
	// Each account writes to its own holder, so that it keeps what it wrote when the link is undone.
	linked, err := r.Linked(requester)
	for _, account := range slices.Insert(linked, 0, requester) {
		s.holders = append(s.holders, PersonHolder(account))
	}
	s.holders = append(s.holders, AgentHolder)
	return s, err
}

// ConsoleScope returns the scope of an admin who looks after one holder's entries. It is for no turn.
func ConsoleScope(agent string, holder Holder, admin PersonID) Scope {
	return Scope{agent: agent, holders: []Holder{holder}, author: admin, curator: true}
}

// Agent returns the name of the agent whose entries the scope reaches.
func (s Scope) Agent() string { return s.agent }

// Layer returns the layer that the scope writes to, or none if it reaches nothing.
func (s Scope) Layer() Layer {
	if len(s.holders) == 0 {
		return ""
	}
	return s.holders[0].Layer()
}

// In narrows a scope to one of its layers. That alone makes [AgentLayer]
// writable, so whoever then writes must have an admin's consent.
func (s Scope) In(layer Layer) Scope {
	s.holders = slices.DeleteFunc(slices.Clone(s.holders), func(h Holder) bool { return h.Layer() != layer })
	s.curator = s.curator || layer == AgentLayer
	return s
}

// Own narrows a scope to the holder that it writes to.
func (s Scope) Own() Scope {
	s.holders = s.holders[:min(len(s.holders), 1)]
	return s
}

// These refuse a change before any of it is made, so the transaction may go on.
var (
	ErrNoEntry   = errors.New("there is no such entry in this scope")
	ErrNotAuthor = errors.New("only its author or an admin can change the entry")
	ErrShared    = errors.New("the entry belongs to the whole agent")
	ErrScopeFull = fmt.Errorf("a scope holds at most %d memories, and as many passages", maxTexts)
)

func (s Scope) mayChange(e *Entry) error {
	switch {
	case e == nil:
		return ErrNoEntry
	case e.Holder.Layer() != s.Layer():
		return ErrShared
	case e.Author != s.author && !s.curator:
		return ErrNotAuthor
	}
	return nil
}

// A Collection is one of the two things that a holder keeps. They are listed and searched apart.
type Collection string

// The collections.
const (
	Memories  Collection = "memories"
	Knowledge Collection = "knowledge"
)

type shelfID int64

// A shelf is one holder's collection under one agent. A group that has moved may have two of each.
type shelf struct {
	ID         shelfID
	Agent      string
	Holder     Holder
	Collection Collection
	// Texts counts its texts, Length their terms, and Added all the texts that it has ever had.
	Texts, Length, Added int
	// Space is that of all its vectors.
	Space
}

func (shelf) TableName() string { return "shelves" }

// shelves returns those that a scope reaches, of one collection or, with none, of both.
func (r Reader) shelves(s Scope, c Collection) ([]shelf, error) {
	return rows[shelf](r, `SELECT * FROM shelves WHERE holder `+among+` AND agent = ? AND ? IN (collection, '') ORDER BY id`, list(s.holders), s.agent, c)
}

// ownShelf returns the shelf that a scope writes to, creating it if it is new.
func (tx *Tx) ownShelf(s Scope, c Collection) (shelf, error) {
	if s.Layer() == "" {
		return shelf{}, ErrNoEntry
	}
	switch found, err := tx.shelves(s.Own(), c); {
	case err != nil:
		return shelf{}, err
	case len(found) > 0:
		return found[0], nil
	}
	created := shelf{Agent: s.agent, Holder: s.holders[0], Collection: c}
	err := tx.db.Create(&created).Error
	return created, err
}

// moveShelves gives one chat's entries to another.
func (tx *Tx) moveShelves(into, from ChatID) error {
	tx.outdateStanding()
	return tx.exec(`UPDATE shelves SET holder = ? WHERE holder = ?`, ChatHolder(into), ChatHolder(from))
}

func idsOf(shelves []shelf) listOf[shelfID] {
	ids := make([]shelfID, len(shelves))
	for i, s := range shelves {
		ids[i] = s.ID
	}
	return list(ids)
}
