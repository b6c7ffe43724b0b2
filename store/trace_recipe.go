package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
)

// A Recipe says what a call sent and got back. It points to the steps that
// history holds anyway, so its size does not depend on the conversation's.
type Recipe struct {
	// Each of these is stored once, however many calls send it.
	System, Tools, Recap string `json:"-"`

	Past []Span `json:"past,omitempty"`
	// The task's first Stored steps come next, then the Unstored, all with some Cuts.
	Stored   int         `json:"stored,omitempty"`
	Unstored []Step      `json:"unstored,omitempty"`
	Cuts     map[int]int `json:"cuts,omitempty"`
	// Answered says that the last of those is the response, and no part of the request.
	Answered bool   `json:"answered,omitempty"`
	Error    string `json:"error,omitempty"`
	// Retried stands for all the rest: the request is that of the task's next call.
	Retried bool `json:"retried,omitempty"`
}

// A Span is the turns from one position to another, all shortened alike.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
	// Cuts says how many characters are left of some results, by their place in the turn.
	Cuts map[int]int `json:"cuts,omitempty"`
	// Ends, if not zero, leaves only so many characters of the first and the last message.
	Ends int `json:"ends,omitempty"`
	// Fold is how far age has shortened them after that.
	Fold Fold `json:"fold,omitempty"`
}

// A Fold is a way in which old turns are shortened.
type Fold string

// The folds.
const (
	ShortResults Fold = "short_results"
	WithoutCalls Fold = "without_calls"
)

// ErasedText stands for a text that a recipe names, and that is no longer kept.
const ErasedText = "[Erased.]"

// hashOf names a text. Zero names the empty one.
func hashOf(text string) int64 {
	if text == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// beside returns the recipe without its own copy of steps that are being stored.
func (r Recipe) beside(steps []Step) Recipe {
	for _, step := range steps {
		if len(r.Unstored) == 0 {
			break
		}
		if own := r.Unstored[0]; own.Role != step.Role || own.Text != step.Text || len(own.Detail.Calls) != len(step.Detail.Calls) {
			break
		}
		r.Stored, r.Unstored = r.Stored+1, r.Unstored[1:]
	}
	return r
}

func (tx *Tx) addCall(by Spender, u Usage) error {
	var system, tools, recap int64
	var recipe *string
	if r := u.Recipe; r != nil {
		encoded, err := json.Marshal(r.beside(by.Steps))
		if err != nil {
			return err
		}
		recipe, system, tools, recap = new(string(encoded)), hashOf(r.System), hashOf(r.Tools), hashOf(r.Recap)
		// A text that has already been sent today dirties no page. PostgreSQL would lock its row, and refuses to meet one twice.
		day := tx.Now.Day()
		err = tx.exec(`INSERT INTO trace_texts /* postgres: SELECT DISTINCT ON (1) * FROM ( */ VALUES (CAST(? AS BIGINT), ?, ?), (?, ?, ?), (?, ?, ?)
			/* postgres: ) AS sent WHERE NOT EXISTS (SELECT 1 FROM trace_texts WHERE hash = column1 AND used_on >= column2) */
			ON CONFLICT (hash) DO UPDATE SET used_on = excluded.used_on WHERE trace_texts.used_on < excluded.used_on`,
			system, day, r.System, tools, day, r.Tools, recap, day, r.Recap)
		if err != nil {
			return err
		}
	}
	return tx.exec(`INSERT INTO usages VALUES (?, (SELECT coalesce(max(n), 0) + 1 FROM usages WHERE task_id = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		by.Task.ID, by.Task.ID, by.Conversation, by.Task.Requester, u.Agent, u.Model, u.Purpose, u.Status,
		u.InputTokens, u.OutputTokens, u.CachedTokens, u.Estimated, u.DurationMS, tx.Now, system, tools, recap, recipe)
}

// Calls returns those that a task has made and that are still kept, in order and with whole recipes.
func (r Reader) Calls(task TaskID) ([]Usage, error) {
	type call struct {
		Usage                            Usage `gorm:"embedded"`
		SystemText, ToolsText, RecapText int64
	}
	found, err := rows[call](r, `SELECT * FROM usages WHERE task_id = ? ORDER BY n`, task)
	if err != nil {
		return nil, err
	}
	var hashes []int64
	texts := map[int64]string{}
	for _, c := range found {
		for _, hash := range []int64{c.SystemText, c.ToolsText, c.RecapText} {
			hashes, texts[hash] = append(hashes, hash), ErasedText
		}
	}
	kept, err := rows[struct {
		Hash int64
		Body string
	}](r, `SELECT hash, body FROM trace_texts WHERE hash `+among, list(hashes))
	for _, text := range kept {
		texts[text.Hash] = text.Body
	}
	calls := make([]Usage, len(found))
	for i, c := range found {
		if calls[i] = c.Usage; c.Usage.Recipe != nil {
			recipe := c.Usage.Recipe
			recipe.System, recipe.Tools, recipe.Recap = texts[c.SystemText], texts[c.ToolsText], texts[c.RecapText]
		}
	}
	return calls, err
}
