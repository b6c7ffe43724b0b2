package store

import "gorm.io/gorm/clause"

// FiringsKept is the length of a job's log.
const FiringsKept = 50

// A FiringStatus says what came of a firing.
type FiringStatus string

// The statuses.
const (
	FiringRunning   FiringStatus = "running"
	FiringSucceeded FiringStatus = "succeeded"
	FiringFailed    FiringStatus = "failed"
	FiringStopped   FiringStatus = "stopped"
	FiringSkipped   FiringStatus = "skipped"
)

// A Firing is an entry in a job's log.
type Firing struct {
	ID    int64
	JobID JobID
	DueAt Instant
	// Manual says that someone asked for it. Missed counts the later times that a Late firing also stands for.
	Manual, Late bool
	Missed       int
	Status       FiringStatus
	// Result is the start of the answer, or why there is none.
	Result             string
	ConversationID     ConversationID
	StartedAt, EndedAt Instant
}

// AddFiring logs a firing, unless the job has had one for that time, and reports whether it did.
func (tx *Tx) AddFiring(f *Firing) (bool, error) {
	result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(f)
	if result.Error != nil || result.RowsAffected == 0 {
		return false, result.Error
	}
	return true, tx.exec(`DELETE FROM firings WHERE status <> 'running' AND id IN
		(SELECT id FROM firings WHERE job_id = ? ORDER BY id DESC LIMIT -1 OFFSET ?)`, f.JobID, FiringsKept)
}

// PlaceFiring sets the conversation of the firing that a job has running.
func (tx *Tx) PlaceFiring(job JobID, in ConversationID) error {
	return tx.exec(`UPDATE firings SET conversation_id = ? WHERE job_id = ? AND status = 'running'`, in, job)
}

// EndFiring stores its outcome.
func (tx *Tx) EndFiring(job JobID, status FiringStatus, result string) error {
	return tx.exec(`UPDATE firings SET status = ?, result = ?, ended_at = ? WHERE job_id = ? AND status = 'running'`, status, result, tx.Now, job)
}

// Firings returns the latest of a job's log, newest first.
func (r Reader) Firings(job JobID, most int) ([]Firing, error) {
	return rows[Firing](r, `SELECT * FROM firings WHERE job_id = ? ORDER BY id DESC LIMIT ?`, job, most)
}

// A JobRecord is a job with its log, for export.
type JobRecord struct {
	Job
	Firings []Firing
}

// JobsBy returns the jobs that a person has made, in every chat. It serves their right to their data, and no turn.
func (r Reader) JobsBy(creator PersonID) ([]JobRecord, error) {
	jobs, err := withChats[Job](r, selectJob+`WHERE j.creator = ? ORDER BY j.id`, creator)
	records := make([]JobRecord, len(jobs))
	for i, job := range jobs {
		if records[i].Job = *job; err == nil {
			records[i].Firings, err = r.Firings(job.ID, FiringsKept+1) // one that still runs is kept beyond them
		}
	}
	return records, err
}

// EraseJobsBy removes what [Reader.JobsBy] returns. The tasks that the jobs made are the person's, like any others.
func (tx *Tx) EraseJobsBy(creator PersonID) error {
	return tx.exec(`DELETE FROM jobs WHERE creator = ?`, creator)
}
