package bus

import (
	"maps"
	"slices"

	"github.com/clawgate/clawgate/store"
)

// KeepWithdrawals takes from a restored store all that its installation has withdrawn since the backup, with the work that
// rested on it, and says what that was. It grants nothing. The bus must have no ports.
// inForce are the installation's people, with the roles that its settings and its store give them.
func (b *Bus) KeepWithdrawals(then, now store.Rights, inForce []Person) (kept []string, _ error) {
	for _, t := range now.Tokens {
		if t.RevokedAt != 0 && slices.ContainsFunc(then.Tokens, func(old store.Token) bool { return old.ID == t.ID && old.RevokedAt == 0 }) {
			if err := b.RevokeToken(t.ID); err != nil {
				return nil, err
			}
			kept = append(kept, "the revocation of the token "+t.Name)
		}
	}
	if err := b.LoadAccess(); err != nil {
		return nil, err
	}
	err := b.transact(func(d *desk) error {
		for _, p := range lowered(then.People, inForce) {
			if _, err := d.assign(p); err != nil {
				return err
			}
			kept = append(kept, "the removal or demotion of "+string(p.ID))
		}
		for _, person := range now.Unlinked(then) {
			if err := d.tx.Unlink(person); err != nil {
				return err
			}
			kept = append(kept, "the unlinking of "+string(person))
		}
		for _, e := range now.Erasures {
			if slices.ContainsFunc(then.Erasures, func(old store.Erasure) bool { return old.Requester == e.Requester && old.CreatedAt == e.CreatedAt }) {
				continue
			}
			if begun, err := d.eraseAgain(e); err != nil {
				return err
			} else if begun {
				kept = append(kept, "the erasure of "+string(e.Requester)+", which runs again when the gateway starts")
			}
		}
		switch {
		case now.Account == nil && then.Account != nil:
			kept = append(kept, "the reset of the console's account")
			return d.tx.DeleteAccount()
		case now.Account != nil && (then.Account == nil || *then.Account != *now.Account):
			kept = append(kept, "the console's present password")
			return d.tx.SetAccount(*now.Account)
		}
		return nil
	})
	return kept, err
}

// eraseAgain is [Invocation.Erase] with its reply, which marks the end of the messages that are to go.
func (d *desk) eraseAgain(e store.Erasure) (bool, error) {
	l, err := d.lineAt(Place{Channel: e.Channel, Chat: e.Address, Thread: e.Thread, Direct: true})
	if err != nil {
		return false, err
	}
	if begun, err := d.erase(e.Requester, l.Conversation); !begun || err != nil {
		return false, err
	}
	notice := d.say("The gateway has been restored from a backup that held your data, so I am erasing that again.")
	return true, d.post(l.Chat, l.Thread, Outbound{Kind: store.OutboundNotice, Text: notice})
}

// lowered returns those whose rank is less now than it was then, with their present one.
func lowered(then []store.Person, now []Person) (people []store.Person) {
	was, is := map[PersonID]store.Rank{}, map[PersonID]store.Person{}
	for _, p := range then {
		was[p.ID], is[p.ID] = p.Role, store.Person{ID: p.ID}
	}
	for _, p := range now {
		is[p.ID] = store.Person{ID: p.ID, Role: p.Role, ChangedBy: p.By}
	}
	rising := []store.Rank{store.Removed, "", store.Member, store.Admin}
	for _, id := range slices.Sorted(maps.Keys(is)) {
		if slices.Index(rising, is[id].Role) < slices.Index(rising, was[id]) {
			people = append(people, is[id])
		}
	}
	return people
}
