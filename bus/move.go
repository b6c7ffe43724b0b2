package bus

// Move records that a group has a new address. Its history, files and outbox follow it.
func (b *Bus) Move(channel, from, to string) error {
	return b.transact(func(d *desk) error {
		// Even a group that never wrote may be admitted by its old address.
		chat, err := d.tx.EnsureChat(channel, from, false)
		if err != nil || chat.Address == to {
			return err
		}
		d.owe(*chat, "")
		return d.tx.MoveChat(chat, to)
	})
}

// FormerAddress returns the address that a group had before it moved, or "".
func (b *Bus) FormerAddress(channel, address string) (string, error) {
	chat, err := b.store.FindChat(channel, address)
	if chat == nil {
		return "", err
	}
	return chat.FormerAddress, nil
}
