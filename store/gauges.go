package store

// Waits say since when the oldest work of each kind has waited. They are zero where none does.
type Waits struct{ Queued, Unsent, Paused Instant }

// Waits reads only open work, through the indexes that hold nothing else. A task that has run before is
// not counted as queued, since its creation says nothing of its wait.
func (r Reader) Waits() (*Waits, error) {
	return first(rows[*Waits](r, `SELECT
		(SELECT coalesce(min(created_at), 0) FROM tasks WHERE position = 0 AND state = 'queued' AND lease = 0) AS queued,
		(SELECT coalesce(min(created_at), 0) FROM outbounds o WHERE `+pending+`) AS unsent,
		(SELECT coalesce(min(created_at), 0) FROM pauses WHERE state = 'pending') AS paused`))
}

// A ModelDay is what one model has been used for on a day.
type ModelDay struct {
	Model                                                  string
	Calls, Failed, InputTokens, OutputTokens, CachedTokens int64
}

// ModelsOn returns a day's totals by model.
func (r Reader) ModelsOn(day Day) ([]ModelDay, error) {
	return rows[ModelDay](r, `SELECT model, sum(calls) AS calls, sum(failed) AS failed, sum(input_tokens) AS input_tokens,
		sum(output_tokens) AS output_tokens, sum(cached_tokens) AS cached_tokens FROM usage_totals WHERE day = ? GROUP BY model ORDER BY model`, day)
}
