package bus

import "github.com/clawgate/clawgate/store"

// Move records that a group has a new address. Its history, files and outbox follow it.
func (b *Bus) Move(channel, from, to string) error {
	return b.transact(func(d *desk) error {
		known, err := d.tx.FindChat(channel, to)
		if err == nil && known == nil { // even a group that never wrote may be admitted by its old address
			_, err = d.tx.EnsureChat(channel, from, false)
		}
		if err != nil {
			return err
		}
		if err := d.leavePrompts(channel, from); err != nil {
			return err
		}
		return d.tx.MoveChat(channel, from, to)
	})
}

// leavePrompts forgets which messages show a moving group's open prompts. At the
// new address their ids name other messages, which an outcome would overwrite.
func (d *desk) leavePrompts(channel, address string) error {
	conversation, err := d.tx.CurrentConversation(channel, address, "") // a group with topics does not move
	if conversation == nil {
		return err
	}
	tasks, err := d.tx.OpenTasks(conversation.ID)
	if err != nil {
		return err
	}
	for _, task := range tasks {
		if task.PauseID == 0 {
			continue
		}
		prompt, err := d.promptIn(Place{Channel: channel, Chat: address}, &store.Pause{ID: task.PauseID})
		if prompt != nil {
			prompt.MessageID = ""
			err = d.tx.SaveOutbound(prompt)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// FormerAddress returns the address that a group had before it moved, or "".
func (b *Bus) FormerAddress(channel, address string) (string, error) {
	chat, err := b.store.FindChat(channel, address)
	if chat == nil {
		return "", err
	}
	return chat.FormerAddress, nil
}
