package bus

// Reopen tries again with all that a chat would not take, now that the platform
// says that it will. It stores nothing about a chat that is owed nothing.
func (b *Bus) Reopen(channel, address string) error {
	if chat, err := b.store.FindChat(channel, address); chat == nil || !chat.HasParked {
		return err
	}
	return b.transact(func(d *desk) error {
		chat, err := d.tx.FindChat(channel, address)
		if chat == nil {
			return err
		}
		threads, err := d.tx.ParkedThreads(chat.ID)
		for i := 0; i < len(threads) && err == nil; i++ {
			err = d.unpark(*chat, threads[i])
		}
		return err
	})
}
