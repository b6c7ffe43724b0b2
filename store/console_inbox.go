package store

// An OpenPause is a pending pause, with where it is from.
type OpenPause struct {
	Pause            Pause `gorm:"embedded"`
	RequesterName    string
	Channel, Address string
	Direct           bool
}

// Inbox returns a page of the pending pauses that follow one, the first to expire first. Of that one, only ExpiresAt and ID are read.
func (r Reader) Inbox(after Pause, most int) ([]*OpenPause, error) {
	return rows[*OpenPause](r, `SELECT p.*, requester_name, channel, address, direct FROM pauses p INDEXED BY pauses_pending
		CROSS JOIN tasks ON tasks.id = p.task_id CROSS JOIN conversations c ON c.id = p.conversation_id CROSS JOIN chats ON chats.id = c.chat_id
		WHERE p.state = 'pending' AND p.expires_at >= ? AND (p.expires_at > ? OR p.id > ?) ORDER BY p.expires_at, p.id LIMIT ?`,
		after.ExpiresAt, after.ExpiresAt, after.ID, most)
}

// CountPending counts the pending pauses, but no further than most.
func (r Reader) CountPending(most int) (n int, _ error) {
	err := r.db.Raw(`SELECT count(*) FROM (SELECT 1 FROM pauses INDEXED BY pauses_pending WHERE state = 'pending' LIMIT ?) AS open`, most).Scan(&n).Error
	return n, err
}

// LastOutbound returns the highest id that an outbound has, or 0.
func (r Reader) LastOutbound() (id OutboundID, _ error) {
	err := r.db.Raw(`SELECT coalesce(max(id), 0) FROM outbounds`).Scan(&id).Error
	return id, err
}

// PendingSince reports whether a pending pause has been shown since an outbound. Its own id would not tell, as a question can be held back.
func (r Reader) PendingSince(id OutboundID) (bool, error) {
	found, err := rows[PauseID](r, `SELECT p.id FROM outbounds o CROSS JOIN pauses p ON p.id = o.pause_id WHERE o.id > ? AND +p.state = 'pending' LIMIT 1`, id)
	return len(found) > 0, err
}

// Undelivered returns a page of the outbounds that have failed or are parked, newest first.
func (r Reader) Undelivered(state OutboundState, before OutboundID, most int) ([]*Outbound, error) {
	return withChats[Outbound](r, `SELECT o.*, `+chatColumns+` FROM outbounds o INDEXED BY outbounds_undelivered CROSS JOIN chats ON chats.id = o.chat_id
		WHERE o.state IN ('failed', 'parked') AND o.state = ? AND o.id < ? ORDER BY o.id DESC LIMIT ?`, state, before, most)
}

// Stuck returns a page of the pending outbounds that have met an error or were queued by a time, chat by chat.
// They follow one of which only ChatID and ID are read.
func (r Reader) Stuck(queuedBy Instant, after Outbound, most int) ([]*Outbound, error) {
	return withChats[Outbound](r, `SELECT o.*, `+chatColumns+` FROM outbounds o INDEXED BY outbounds_unsent CROSS JOIN chats ON chats.id = o.chat_id
		WHERE `+pending+` AND o.chat_id >= ? AND (o.chat_id > ? OR o.id > ?) AND (o.error <> '' OR o.created_at <= ?) ORDER BY o.chat_id, o.id LIMIT ?`,
		after.ChatID, after.ChatID, after.ID, queuedBy, most)
}
