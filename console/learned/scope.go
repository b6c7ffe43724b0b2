package learned

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

// A collection is the pages of either memories or documents.
type collection struct {
	Config
	kind store.Collection
	Path string
}

// A shelf is a collection as one holder keeps it under one agent.
type shelf struct {
	collection
	Agent  string
	Keeper keeper
}

// A keeper is a holder as the pages show it.
type keeper struct {
	store.Keeper
	Name string
}

// at gives a route the shelf that a request names. That is the whole agent's unless it says otherwise.
func (c collection) at(serve func(*web.Request, shelf) error) func(*web.Request) error {
	return func(r *web.Request) error {
		agent, err := c.agent(r)
		if err != nil {
			return err
		}
		k, err := c.keeperOf(r, store.Holder(cmp.Or(r.FormValue("scope"), string(store.AgentHolder))))
		if err != nil {
			return err
		}
		return serve(r, shelf{c, agent.Name, k})
	}
}

func (s shelf) scope() store.Scope {
	return store.ConsoleScope(s.Agent, s.Keeper.Holder, store.ConsolePerson)
}

// Link returns the address of one of the shelf's routes, to which more parameters can be added.
func (s shelf) Link(route string) string {
	return s.Path + route + "?" + url.Values{"agent": {s.Agent}, "scope": {string(s.Keeper.Holder)}}.Encode()
}

// HoldsDocuments tells a knowledge base from memory.
func (c collection) HoldsDocuments() bool { return c.kind == store.Knowledge }

// keeperOf refuses a holder that no turn could have.
func (c collection) keeperOf(r *web.Request, holder store.Holder) (keeper, error) {
	_, id, _ := strings.Cut(string(holder), ":")
	switch channel, user := store.PersonID(id).Split(); {
	case holder == store.AgentHolder:
		return keeper{store.Keeper{Holder: holder}, r.Say("The whole agent")}, nil
	case holder.Layer() == store.PersonLayer && channel != "" && user != "":
		return c.named(r, store.Keeper{Holder: holder, Label: id})
	}
	number, _ := strconv.ParseInt(id, 10, 64) // zero names none
	chats, err := c.Store.ChatsByID(store.ChatID(number))
	if chat, found := chats[store.ChatID(number)]; found && !chat.Direct && holder == store.ChatHolder(chat.ID) {
		return c.named(r, store.Keeper{Holder: holder, Label: chat.Label()})
	}
	return keeper{}, cmp.Or(err, r.NotFound())
}

func (c collection) named(r *web.Request, k store.Keeper) (keeper, error) {
	switch person := store.PersonID(k.Label); {
	case k.Holder.Layer() == store.ChatLayer:
		return keeper{k, r.Say("Group")}, nil
	case person == store.ConsolePerson:
		return keeper{k, r.Say("You, in the console")}, nil
	default:
		name, err := c.Store.NameOf(person)
		return keeper{k, cmp.Or(name, r.Say("Person"))}, err
	}
}

// A scopeList is a page of the scopes that can be chosen.
type scopeList struct {
	Shelf   shelf
	Keepers []keeper
	Words   string
	// After is where the next page begins, if there is one.
	After store.Holder
}

func scopes(r *web.Request, s shelf) error {
	l, err := s.scopes(r, string(r.ID("who")), store.Holder(r.FormValue("after")))
	if err != nil {
		return err
	}
	return r.Fragment("scopes", l)
}

func (s shelf) scopes(r *web.Request, words string, after store.Holder) (scopeList, error) {
	l := scopeList{Shelf: s, Words: words}
	found, err := s.Store.Keepers(s.Agent, s.kind, words, after, pageSize+1)
	if err != nil {
		return l, err
	}
	found, more := paged(found)
	if more {
		l.After = found[pageSize-1].Holder
	}
	leading, err := s.leading(words)
	if err != nil {
		return l, err
	}
	found = slices.DeleteFunc(found, func(k store.Keeper) bool { return slices.Contains(leading, k.Holder) })
	for i := 0; after == "" && i < len(leading); i++ {
		k, err := s.keeperOf(r, leading[i])
		if err != nil {
			return l, err
		}
		l.Keepers = append(l.Keepers, k)
	}
	for _, k := range found {
		named, err := s.named(r, k)
		if err != nil {
			return l, err
		}
		l.Keepers = append(l.Keepers, named)
	}
	return l, nil
}

// leading returns the holders that head the list even if they keep nothing: the usual ones, or the one whose id was typed.
func (s shelf) leading(words string) ([]store.Holder, error) {
	if words == "" {
		usual := []store.Holder{store.AgentHolder, store.PersonHolder(store.ConsolePerson)}
		if !slices.Contains(usual, s.Keeper.Holder) {
			usual = append(usual, s.Keeper.Holder)
		}
		return usual, nil
	}
	chat, err := s.Store.FindChat(store.PersonID(words).Split())
	if err != nil {
		return nil, err
	}
	if chat != nil && !chat.Direct {
		return []store.Holder{store.ChatHolder(chat.ID)}, nil
	}
	name, err := s.Store.NameOf(store.PersonID(words))
	if chat == nil && name == "" {
		return nil, err
	}
	return []store.Holder{store.PersonHolder(store.PersonID(words))}, err
}
