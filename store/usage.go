package store

import "time"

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
			if err := record(by, u); unavailable(err) {
				return err
			} else if err != nil {
				tx.meter.log.Warn("a model call is not fully recorded", "task", by.Task.ID, "error", err)
			}
		}
	}
	return nil
}

func (tx *Tx) addToTotals(by Spender, u Usage) error {
	day, requester := tx.Now.Day(), by.Task.Requester
	tx.OnCommit(func() { tx.meter.add(day, spending{requester, by.Chat, by.Member, u.InputTokens + u.OutputTokens}) })
	return tx.exec(`INSERT INTO usage_totals VALUES (?, ?, ?, ?, ?, ?, ?, FALSE, 1, ?, ?, ?, ?, ?) `+addUp,
		day, requester, by.Chat, u.Agent, u.Model, u.Purpose, by.Member, u.Status == "error", u.Estimated, u.InputTokens, u.OutputTokens, u.CachedTokens)
}

const addUp = `ON CONFLICT DO UPDATE SET calls = calls + excluded.calls, failed = failed + excluded.failed, estimated = estimated + excluded.estimated,
	input_tokens = input_tokens + excluded.input_tokens, output_tokens = output_tokens + excluded.output_tokens, cached_tokens = cached_tokens + excluded.cached_tokens`

// Usage returns the calls that were made for a conversation, oldest first. It reads all calls that are kept.
func (r Reader) Usage(id ConversationID) ([]Usage, error) {
	return rows[Usage](r, `SELECT * FROM usages WHERE conversation_id = ? ORDER BY created_at, task_id, n`, id)
}
