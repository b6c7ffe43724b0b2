package bus

import "github.com/clawgate/clawgate/store"

// Move records that a group has a new address. Its rank, history, files and outbox follow it.
func (b *Bus) Move(channel, from, to string) error {
	return b.transact(func(d *desk) error {
		// Even a group that never wrote may be admitted by its old address.
		chat, err := d.tx.EnsureChat(channel, from, false)
		if err != nil || chat.Address == to {
			return err
		}
		if group := d.people.get(PersonID(channel + ":" + from)); group.Role != "" {
			err = d.enrol(store.Person{ID: group.ID})
			if group.ID = PersonID(channel + ":" + to); err == nil {
				err = d.enrol(group)
			}
			if err != nil {
				return err
			}
		}
		d.owe(*chat, "")
		return d.tx.MoveChat(chat, to)
	})
}
