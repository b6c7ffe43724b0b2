package store

import (
	"errors"
	"time"
)

// A Usage accounts for one call to a model, whether or not it succeeded.
type Usage struct {
	TaskID         TaskID
	ConversationID ConversationID
	Requester      PersonID

	Agent, Model, Purpose, Status           string
	InputTokens, OutputTokens, CachedTokens int
	// Estimated says that the provider gave no counts.
	Estimated  bool
	DurationMS int64
	CreatedAt  Instant
	// Recipe is nil for a call of which nothing more is kept.
	Recipe *Recipe `gorm:"serializer:json"`
}

// A Day is a date on the gateway's clock, as YYYY-MM-DD.
type Day string

// Day returns the date on which the instant falls.
func (i Instant) Day() Day { return Day(i.Time().Format(time.DateOnly)) }

// A Spender is the task that made some calls.
type Spender struct {
	Task *Task
	// Conversation is the one that the calls were for.
	Conversation ConversationID
	Chat         ChatID
	// Member says that the calls count towards what all members have used together.
	Member bool
	// Steps are those of the task that the same transaction stores.
	Steps []Step
}

// AddUsage records calls. It fails only if the whole transaction must: anything
// else is logged, since no run is to fail for want of a record.
func (tx *Tx) AddUsage(by Spender, calls []Usage) error {
	for _, u := range calls {
		for _, record := range []func(Spender, Usage) error{tx.addToTotals, tx.addCall} {
			if err := tx.try(func() error { return record(by, u) }); unavailable(err) {
				return err
			} else if err != nil {
				tx.writer.log.Warn("a model call is not fully recorded", "task", by.Task.ID, "error", err)
			}
		}
	}
	return nil
}

// try lets the transaction go on if change fails. PostgreSQL needs a savepoint for that, which ends with the job's own.
func (tx *Tx) try(change func() error) error {
	if !tx.Shared() {
		return change()
	}
	if err := tx.exec(`SAVEPOINT try`); err != nil {
		return err
	}
	err := change()
	if err != nil {
		return errors.Join(err, tx.exec(`ROLLBACK TO try`))
	}
	return nil
}

func (tx *Tx) addToTotals(by Spender, u Usage) error {
	day, requester := tx.Now.Day(), by.Task.Requester
	tx.spend(day, spending{requester, by.Chat, by.Member, u.InputTokens + u.OutputTokens})
	oneIf := func(condition bool) int {
		if condition {
			return 1
		}
		return 0
	}
	return tx.exec(`INSERT INTO usage_totals AS t VALUES (?, ?, ?, ?, ?, ?, ?, FALSE, 1, ?, ?, ?, ?, ?) `+addUp,
		day, requester, by.Chat, u.Agent, u.Model, u.Purpose, by.Member, oneIf(u.Status == "error"), oneIf(u.Estimated), u.InputTokens, u.OutputTokens, u.CachedTokens)
}

const addUp = `ON CONFLICT (day, model, requester, chat_id, agent, purpose, member) DO UPDATE SET
	calls = t.calls + excluded.calls, failed = t.failed + excluded.failed, estimated = t.estimated + excluded.estimated, input_tokens = t.input_tokens + excluded.input_tokens,
	output_tokens = t.output_tokens + excluded.output_tokens, cached_tokens = t.cached_tokens + excluded.cached_tokens`

// Usage returns the calls that were made for a conversation, oldest first. It reads all calls that are kept.
func (r Reader) Usage(id ConversationID) ([]Usage, error) {
	return rows[Usage](r, `SELECT * FROM usages WHERE conversation_id = ? ORDER BY created_at, task_id, n`, id)
}
