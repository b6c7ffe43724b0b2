package store

// Totals count the work that the database holds.
type Totals struct {
	Chats   int `json:"chats"`
	Queued  int `json:"queued"`
	Running int `json:"running"`
	// Questions and Approvals are those that wait for a person.
	Questions int `json:"questions"`
	Approvals int `json:"approvals"`
	// Pending, Parked and Failed count undelivered outbounds.
	Pending int `json:"pending"`
	Parked  int `json:"parked"`
	Failed  int `json:"failed"`
	// Previews count the messages that show an unfinished answer.
	Previews int `json:"previews"`
	// Jobs are the active ones.
	Jobs       int `json:"jobs"`
	PausedJobs int `json:"paused_jobs"`
}

// Totals counts open work, from indexes that hold nothing else.
func (r Reader) Totals() (Totals, error) {
	var totals Totals
	err := r.db.Raw(`SELECT
		(SELECT count(*) FROM chats) AS chats,
		(SELECT count(*) FROM tasks WHERE position = 0 AND state = 'queued') AS queued,
		(SELECT count(*) FROM tasks WHERE position = 0 AND state IN ('running', 'waiting_children')) AS running,
		(SELECT count(*) FROM tasks WHERE position = 0 AND state = 'waiting_input') AS questions,
		(SELECT count(*) FROM tasks WHERE position = 0 AND state = 'waiting_approval') AS approvals,
		(SELECT count(*) FROM outbounds WHERE state <> 'sent' AND state = 'pending') AS pending,
		(SELECT count(*) FROM outbounds WHERE state <> 'sent' AND state = 'parked') AS parked,
		(SELECT count(*) FROM outbounds WHERE state <> 'sent' AND state = 'failed') AS failed,
		(SELECT count(*) FROM previews) AS previews,
		(SELECT count(*) FROM jobs WHERE state = 'active') AS jobs,
		(SELECT count(*) FROM jobs WHERE state = 'paused') AS paused_jobs`).Scan(&totals).Error
	return totals, err
}
