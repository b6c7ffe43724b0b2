package store

import (
	"fmt"
	"strings"
)

// A UsageFilter chooses calls. A field that is zero leaves none out, and the days are inclusive.
type UsageFilter struct {
	From, To     Day
	Person       PersonID
	Chat         ChatID
	Agent, Model string
}

// A Dimension is something by which usage can be broken down.
type Dimension string

// The dimensions.
const (
	ByDay     Dimension = "day"
	ByModel   Dimension = "model"
	ByAgent   Dimension = "agent"
	ByChat    Dimension = "chat"
	ByPerson  Dimension = "person"
	ByPurpose Dimension = "purpose"
)

// A UsageTotal adds up calls. Of its names only those by which it is broken down are set.
// The chat and person of someone who has been erased are empty.
type UsageTotal struct {
	Day     Day      `json:"day,omitempty"`
	Model   string   `json:"model,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Chat    string   `json:"chat,omitempty"`
	Person  PersonID `json:"person,omitempty"`
	Purpose string   `json:"purpose,omitempty"`

	// Of the Calls, some Failed, and the tokens of some are Estimated.
	Calls        int `json:"calls"`
	Failed       int `json:"failed"`
	Estimated    int `json:"estimated"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	CachedTokens int `json:"cached_tokens"`
}

// Tokens is what a cap counts.
func (t UsageTotal) Tokens() int { return t.InputTokens + t.OutputTokens }

// SumOf adds totals up.
func SumOf(totals []UsageTotal) (sum UsageTotal) {
	for _, t := range totals {
		sum.Calls, sum.Failed, sum.Estimated = sum.Calls+t.Calls, sum.Failed+t.Failed, sum.Estimated+t.Estimated
		sum.InputTokens, sum.OutputTokens, sum.CachedTokens = sum.InputTokens+t.InputTokens, sum.OutputTokens+t.OutputTokens, sum.CachedTokens+t.CachedTokens
	}
	return sum
}

// UsageTotals returns a total for each combination of some dimensions, by day and then
// the most tokens first. Without a dimension there is one total, even of no calls.
func (r Reader) UsageTotals(f UsageFilter, by ...Dimension) ([]UsageTotal, error) {
	var selected, groups []string
	order := `sum(input_tokens + output_tokens) DESC`
	for _, d := range by {
		column, shown := string(d), string(d)
		switch d { // a plus keeps SQLite from walking an index to save a sort, which costs a look-up for each row
		case ByDay:
			order = "day, " + order
		case ByModel, ByAgent, ByPurpose:
		case ByPerson:
			column, shown = "+requester", "requester AS person"
		case ByChat:
			column, shown = "+chat_id", `(SELECT channel || ':' || address FROM chats WHERE id = chat_id) AS chat`
		default:
			return nil, fmt.Errorf("usage cannot be broken down by %q: choose among day, model, agent, chat, person and purpose", d)
		}
		selected, groups = append(selected, shown), append(groups, column)
	}
	for _, count := range []string{"calls", "failed", "estimated", "input_tokens", "output_tokens", "cached_tokens"} {
		selected = append(selected, "sum("+count+") AS "+count)
	}
	var w conditions
	where(&w, `day >= ?`, f.From)
	where(&w, `day <= ?`, f.To)
	where(&w, `requester = ?`, f.Person)
	where(&w, `chat_id = ?`, f.Chat)
	where(&w, `agent = ?`, f.Agent)
	where(&w, `model = ?`, f.Model)
	query := `SELECT ` + strings.Join(selected, ", ") + ` FROM usage_totals WHERE TRUE` + w.sql
	if keys := strings.Join(groups, ", "); keys != "" {
		query += ` GROUP BY ` + keys + ` ORDER BY ` + order + `, ` + keys
	}
	return rows[UsageTotal](r, query, w.args...)
}

// conditions are the end of a WHERE clause.
type conditions struct {
	sql  string
	args []any
}

// where adds a condition, with value in each of its placeholders, unless value is zero.
func where[T comparable](c *conditions, condition string, value T) {
	if value == *new(T) {
		return
	}
	c.sql += ` AND ` + condition
	for range strings.Count(condition, "?") {
		c.args = append(c.args, value)
	}
}

// moveUsage gives one chat's totals to another.
func (tx *Tx) moveUsage(into, from ChatID) error {
	tx.OnCommit(func() { tx.writer.meter.begin("", nil) })
	return tx.rekeyTotals(`requester, CAST(? AS BIGINT)`, `chat_id = ?`, []any{into}, from)
}

// rekeyTotals adds the totals that meet a condition to those of another requester and chat, and removes them.
func (tx *Tx) rekeyTotals(requesterAndChat, condition string, keyArgs []any, args ...any) error {
	err := tx.exec(`INSERT INTO usage_totals AS t SELECT day, `+requesterAndChat+`, agent, model, purpose, member, count(*) FILTER (WHERE erased) > 0,
		sum(calls), sum(failed), sum(estimated), sum(input_tokens), sum(output_tokens), sum(cached_tokens)
		FROM usage_totals WHERE `+condition+` GROUP BY 1, 2, 3, 4, 5, 6, 7 `+addUp, append(keyArgs, args...)...)
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM usage_totals WHERE `+condition, args...)
}
