package usage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

const (
	defaultMember  = 2_000_000
	defaultMembers = 20_000_000
)

// Caps bound the tokens of a day. Zero means no cap.
type Caps struct {
	// Member applies to each member, and Members to all of them together. Nil means the default.
	Member  *int `json:"member,omitempty"`
	Members *int `json:"members,omitempty"`
	// These apply to admins and API tokens too. People, which replace Member, and Chats are keyed by "channel:id".
	Gateway int            `json:"gateway,omitempty"`
	People  map[string]int `json:"people,omitempty"`
	Chats   map[string]int `json:"chats,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Caps) Validate() error {
	all := map[string]int{"member": or(c.Member, 0), "members": or(c.Members, 0), "gateway": c.Gateway}
	for prefix, caps := range map[string]map[string]int{"people.": c.People, "chats.": c.Chats} {
		for id, tokens := range caps {
			all[prefix+id] = tokens
		}
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if all[key] < 0 {
			return fmt.Errorf("%s must be a number of tokens, or 0 for no cap", key)
		}
	}
	return nil
}

func or(set *int, otherwise int) int {
	if set == nil {
		return otherwise
	}
	return *set
}

func (c Caps) ofPerson(person store.PersonID, admin bool) int {
	token, _ := person.Caller()
	if tokens, named := c.People[string(person)]; named || admin || token != "" {
		return tokens
	}
	return or(c.Member, defaultMember)
}

func (c Caps) ofChat(chat store.Chat) int {
	if tokens, named := c.Chats[chat.Channel+":"+chat.Address]; named {
		return tokens
	}
	return c.Chats[chat.Channel+":"+chat.FormerAddress]
}

// cap is [agent.Feature.Cap]. Its notices give no figure, since a group may read them.
func (u usage) cap(run *bus.Run) string {
	person, chat, admin := run.Task.Requester, run.Conversation.Chat, run.ByAdmin()
	spent, err := u.store.SpentToday(person, chat.ID)
	if err != nil {
		u.log.Warn("a model call goes without a check of the caps", "task", run.Task.ID, "error", err)
	}
	reached := func(spent, limit int) bool { return limit > 0 && spent >= limit }
	var which string
	switch {
	case reached(spent.Person, u.caps.ofPerson(person, admin)):
		which = u.say("You have reached your daily limit of tokens, so I have stopped.")
	case reached(spent.Chat, u.caps.ofChat(chat)):
		which = u.say("This chat has reached its daily limit of tokens, so I have stopped.")
	case reached(spent.All, u.caps.Gateway), run.ByMember() && reached(spent.Members, or(u.caps.Members, defaultMembers)):
		which = u.say("The daily limit of tokens that all chats share is reached, so I have stopped.")
	default:
		return ""
	}
	return which + " " + u.say("Ask again after midnight (%s), or ask an admin to raise it.", store.Now().Time().Format("UTC-07:00"))
}
