package bus

// A Notebook is one channel's durable memory.
type Notebook struct {
	bus     *Bus
	channel string
}

// Notebook returns a channel's notebook.
func (b *Bus) Notebook(channel string) Notebook { return Notebook{b, channel} }

// Notes returns the notes whose keys begin with prefix.
func (n Notebook) Notes(prefix string) (map[string]string, error) {
	return n.bus.store.Notes(n.channel, prefix)
}

// Note stores notes. An empty value deletes its key.
func (n Notebook) Note(notes map[string]string) error {
	return n.bus.transact(func(d *desk) error { return d.tx.SetNotes(n.channel, notes) })
}
