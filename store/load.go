package store

// A Load is the unfinished work that one person's messages have caused. Jobs and background work are no part of it.
type Load struct {
	// Queued counts their messages that wait for a turn, and Pauses the questions and requests that wait for a person.
	Queued, Pauses int
	// Busy counts the conversations that are at work for them, and Unsent their turns whose replies wait for one chat.
	Busy, Unsent int
}

// LoadOf reads only unfinished work, through the indexes that hold nothing else.
func (r Reader) LoadOf(person PersonID, chat ChatID) (*Load, error) {
	const theirs = `t.requester = ? AND c.id = t.conversation_id AND c.about = 0 AND c.job_id = 0`
	return first(rows[*Load](r, `SELECT count(CASE WHEN t.parent_id + t.lease = 0 THEN 1 END) AS queued, count(DISTINCT t.conversation_id) AS busy,
		(SELECT count(*) FROM pauses WHERE state = 'pending' AND requester = ?) AS pauses,
		(SELECT count(DISTINCT t.id) FROM outbounds o CROSS JOIN tasks t CROSS JOIN conversations c
			WHERE `+pending+` AND o.chat_id = ? AND t.id = o.task_id AND t.parent_id = 0 AND `+theirs+`) AS unsent
		FROM tasks t CROSS JOIN conversations c WHERE t.position = 0 AND t.state IN ('queued', 'running') AND `+theirs,
		person, chat, person, person))
}
