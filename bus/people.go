package bus

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawgate/clawgate/store"
)

// Everyone admits all of a channel's senders, where it is among the members.
const Everyone = "*"

// Waiting is the role, in a list of people, of a stranger who has knocked. It is never stored as one.
const Waiting store.Rank = "waiting"

// A roll holds the stored ranks, since roles are asked for at every step and inside transactions.
type roll struct {
	mu     sync.RWMutex
	people map[PersonID]store.Person
	admins []PersonID // the earliest first; replaced, never changed
}

func (r *roll) get(id PersonID) store.Person {
	r.mu.RLock()
	defer r.mu.RUnlock()
	person := r.people[id]
	person.ID = id
	return person
}

// put adds ranks, to an empty roll if afresh.
func (r *roll) put(afresh bool, people ...store.Person) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if afresh || r.people == nil {
		r.people = make(map[PersonID]store.Person, len(people))
	}
	for _, p := range people {
		r.people[p.ID] = p
	}
	r.admins = slices.DeleteFunc(slices.Collect(maps.Keys(r.people)), func(id PersonID) bool { return r.people[id].Role != store.Admin })
	slices.SortFunc(r.admins, func(a, b PersonID) int {
		return cmp.Or(cmp.Compare(r.people[a].ChangedAt, r.people[b].ChangedAt), cmp.Compare(a, b))
	})
}

// LoadAccess reads the stored tokens and ranks, in place of those in memory. It comes before any use of either.
func (b *Bus) LoadAccess() error {
	return b.store.Write(func(tx *store.Tx) error { return errors.Join(b.loadTokens(tx), b.loadPeople(tx)) })
}

// loadPeople is in a write, so that no change of this process comes in between.
func (b *Bus) loadPeople(tx *store.Tx) error {
	people, err := tx.People()
	if err != nil {
		return fmt.Errorf("read the people: %w", err)
	}
	b.people.put(true, people...)
	return nil
}

// Admins returns those who are sent a copy of each approval that its requester may not
// decide: first those of the settings, and then the stored ones, the earliest first.
func (b *Bus) Admins() []PersonID {
	b.people.mu.RLock()
	defer b.people.mu.RUnlock()
	admins := slices.Clip(b.config().Admins)
	for _, id := range b.people.admins {
		if channel, _ := id.Split(); b.config().hasChannel(channel) && !slices.Contains(admins, id) {
			admins = append(admins, id)
		}
	}
	return admins
}

// ListedOn returns the ids that the settings in force name on a channel, as admins or as members.
func (b *Bus) ListedOn(channel string) []string {
	c := b.config()
	ids := slices.Clone(c.Members[channel])
	for _, admin := range c.Admins {
		if on, id := admin.Split(); on == channel {
			ids = append(ids, id)
		}
	}
	return ids
}

func (c *Config) hasChannel(name string) bool {
	_, on := c.Members[name]
	return on
}

// ownerOf returns the chat that owns a channel's devices: the one that the settings name,
// unless that has been removed, or else the first admin's. It is false if the senders are people.
func (b *Bus) ownerOf(channel string) (owner Place, device bool) {
	owner, device = b.config().Devices[channel]
	if !device || owner.Chat != "" && !b.isRemoved(owner.person()) {
		return owner, device
	}
	owner = Place{}
	if admins := b.Admins(); len(admins) > 0 {
		owner.Channel, owner.Chat = admins[0].Split()
	}
	return owner, true
}

// isRemoved is false of an admin of the settings, whatever is stored.
func (b *Bus) isRemoved(id PersonID) bool {
	return b.people.get(id).Role == store.Removed && !b.IsAdmin(id)
}

// Admits reports whether an event's sender may use the gateway there. What is said of the
// sender comes first, then what is said of the chat and the sender's groups, and last [Everyone].
func (b *Bus) Admits(in Inbound) (bool, error) {
	if person := in.Person(); b.IsAdmin(person) || b.TokenOf(person) != nil {
		return true, nil
	}
	channel := in.Place.Channel
	listed := b.config().Members[channel]
	rank := func(id string) store.Rank {
		stored := b.people.get(PersonID(channel + ":" + id)).Role
		if stored == "" && slices.Contains(listed, id) {
			return store.Member
		}
		return stored
	}
	if own := rank(in.Sender.ID); own != "" {
		return own == store.Member, nil
	}
	admitted := slices.Contains(listed, Everyone)
	for _, group := range in.groups() {
		switch rank(group) {
		case store.Removed:
			return false, nil
		case store.Member:
			admitted = true
		}
	}
	if admitted || in.Place.Direct {
		return admitted, nil
	}
	chat, err := b.store.FindChat(channel, in.Place.Chat) // the settings may name it as it was before it moved
	return chat != nil && chat.FormerAddress != "" && rank(chat.FormerAddress) == store.Member, err
}

// groups returns the ids, other than the sender's own, by which an event can be admitted.
func (in Inbound) groups() []string {
	if in.Place.Direct {
		return in.Sender.Groups
	}
	return append(slices.Clip(in.Sender.Groups), in.Place.Chat)
}

// A Person is a line in the list of people: someone, a group, or "CHANNEL:*" for everyone.
type Person struct {
	ID PersonID `json:"id"`
	// Name is of their own choosing, and may be empty.
	Name string `json:"name,omitempty"`
	// Role is the one in force, or [Waiting].
	Role store.Rank `json:"role"`
	// Listed says that the settings name them. An admin who is listed as one can be changed only there.
	Listed bool `json:"listed"`
	// Code is that of someone who waits.
	Code string `json:"code,omitempty"`
	// Since and By say when the stored role was given, and by whom.
	Since time.Time `json:"since,omitzero"`
	By    PersonID  `json:"by,omitempty"`
}

// People is [ListPeople] with the settings in force.
func (b *Bus) People() ([]Person, error) { return ListPeople(b.store.Reader, *b.config()) }

// ListPeople returns all whom the settings or the store name: those who wait, the admins, the members, and the removed.
func ListPeople(r store.Reader, config Config) ([]Person, error) {
	stored, err := r.People()
	if err != nil {
		return nil, err
	}
	knocks, err := r.Knocks()
	if err != nil {
		return nil, err
	}
	people := config.roll(stored, knocks)
	for i, p := range people {
		if p.Name == "" && err == nil {
			people[i].Name, err = r.NameOf(p.ID)
		}
	}
	return people, err
}

// Listed is [ListPeople] with no store at hand, given the ranks that one holds.
func (c Config) Listed(stored ...store.Person) []Person { return c.roll(stored, nil) }

func (c Config) roll(stored []store.Person, knocks []store.Knock) []Person {
	all := map[PersonID]Person{}
	for _, k := range knocks {
		all[k.Person] = Person{ID: k.Person, Name: k.Name, Role: Waiting, Code: k.Code, Since: k.CreatedAt.Time()}
	}
	for channel, ids := range c.Members {
		for _, id := range ids {
			id := PersonID(channel + ":" + id)
			all[id] = Person{ID: id, Role: store.Member, Listed: true}
		}
	}
	for _, p := range stored {
		all[p.ID] = Person{ID: p.ID, Name: p.Name, Role: p.Role, Listed: all[p.ID].Listed, Since: p.ChangedAt.Time(), By: p.ChangedBy}
	}
	for _, id := range c.Admins {
		all[id] = Person{ID: id, Name: all[id].Name, Role: store.Admin, Listed: true}
	}
	order := []store.Rank{Waiting, store.Admin, store.Member, store.Removed}
	people := slices.AppendSeq(make([]Person, 0, len(all)), maps.Values(all))
	slices.SortFunc(people, func(a, b Person) int {
		return cmp.Or(slices.Index(order, a.Role)-slices.Index(order, b.Role), a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID))
	})
	return people
}
