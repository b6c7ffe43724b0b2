package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/store"
)

// records follow history, and spread its turns over a year. Each has a model call, and a row of totals of its own. There are 20,000
// jobs and 100,000 entries of experience. Turn 400001 has 200 results of 8 KB, and the next has 1,000 children.
const records = `
UPDATE tasks SET created_at = NOW - (600000 - id) * 52000, ended_at = NOW - (600000 - id) * 52000 + 4000 WHERE id <= 500000;
INSERT INTO usages (task_id, n, conversation_id, requester, agent, model, purpose, status, input_tokens, output_tokens, cached_tokens, estimated, duration_ms, created_at, system_text, tools_text, recap_text)
	SELECT id, 0, conversation_id, requester, 'main', 'model-' || (id % 8), 'loop', 'ok', 2000, 300, 0, FALSE, 900, NOW, 0, 0, 0 FROM tasks WHERE id <= 500000;
INSERT OR IGNORE INTO usage_totals SELECT date(NOW / 1000 - (500000 - t.id) * 63, 'unixepoch', 'localtime'), requester, chat_id, 'main', 'model-' || (t.id % 8), 'loop', TRUE, FALSE, 1, 0, 0, 2000, 300, 0
	FROM tasks t JOIN conversations c ON c.id = conversation_id WHERE t.id <= 500000;
INSERT INTO steps SELECT 400001, i + 1, iif(i % 2, 'assistant', 'tool'), iif(i % 2, '', replace(hex(zeroblob(25)), '0', PROSE)),
	iif(i % 2, '{"calls":[{"id":"c","name":"read_file","arguments":"{}"}]}', '{}'), at FROM n WHERE i <= 400;
UPDATE tasks SET parent_id = 400002, brief = '{}', collected = TRUE WHERE id BETWEEN 400003 AND 401002;
INSERT INTO jobs SELECT i, i % 10000 + 2, '', 'discord:' || (i % 9999), 'Someone', NULL, 'Job number ' || i, FALSE, 0, 0, '30 8 * * *', '', FALSE, '', '', FALSE, '', 'paused', 0, 0, 0, 0, 0, 0, at, PROSE FROM n WHERE i <= 20000;
INSERT INTO firings SELECT i, 1, i, FALSE, FALSE, 0, 'succeeded', 1, at, at, PROSE FROM n WHERE i <= 50;
INSERT INTO experiences SELECT i, 'main', i % 10000 + 2, i % 10000 + 10001, 'discord:1', 'workflow', 'file processing', 'file', '["read_file","write_file"]', NULL, FALSE, '', '',
	iif(i = 1, 'pending', 'accepted'), FALSE, 3, at, at FROM n WHERE i <= 100000;`

func timeRecordPages(b *testing.B, g *consoletest.Gateway) {
	ago := func(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.DateOnly) }
	timePages(b, g, [][3]string{
		{"memory", "/memory", "Fact 19999"},
		{"memory's end", "/memory?at=31&id=31", "Fact 1 "},
		{"memory by a common word", "/memory?q=quarter", "Fact"},
		{"memory in vain", "/memory?q=nowhere", "Nothing matches"},
		{"scopes in vain", "/memory/scopes?who=nowhere", "Nobody matches"},
		{"knowledge", "/knowledge", "No documents"},
		{"one candidate", "/experience", "read_file"},
		{"accepted", "/experience?state=accepted", "read_file"},
		{"reviews", "/experience/reviews", "No report yet"},
		{"reviews in vain", "/experience/reviews?agent=coder", "Nothing to review"},
		{"jobs", "/jobs", "Job number 20000"},
		{"jobs in vain", "/jobs?q=nowhere", "Look further"},
		{"jobs by state in vain", "/jobs?state=active", "Look further"},
		{"job", "/jobs/1", "figures"},
		{"new job", "/jobs/new", "discord:"},
		{"traces", "/traces", "Question 600000"},
		{"traces by keyword in vain", "/traces?q=nowhere", "Searched back"},
		{"traces by keyword, among answers", "/traces?q=nowhere&before=400000", "Searched back"},
		{"traces by status in vain", "/traces?status=failed", "Searched back"},
		{"traces by agent in vain", "/traces?agent=coder", "Searched back"},
		{"traces by person", "/traces?person=discord:77", "Searched back"},
		{"traces by chat", "/traces?chat=console:admin", "Searched back"},
		{"traces of a day", "/traces?from=" + ago(200) + "&to=" + ago(200), "Question"},
		{"trace", "/traces/400000", "Timeline"},
		{"long trace", "/traces/400001", "Show more"},
		{"trace with many children", "/traces/400002", "Show more"},
		{"model call", "/traces/400000/calls/1", "model-0"},
	})
	var took []time.Duration
	for more := true; more; {
		began := time.Now()
		more = strings.Contains(g.Want(g.Get("/usage?from="+ago(364)), http.StatusOK).Body, "data-more")
		took = append(took, time.Since(began))
	}
	fmt.Printf("The first view of a year's usage took %d requests, with a median of %v.\n", len(took), median(took))
	throughPages(g, "/usage?chat=console:admin&from="+ago(364), "(Top models)")
	timePages(b, g, [][3]string{
		{"usage by the busiest chat", "/usage?chat=console:admin&from=" + ago(364), "Top models"},
		{"usage", "/usage", "Top models"},
		{"usage of 90 days", "/usage?from=" + ago(89), "Top models"},
		{"usage of a year", "/usage?from=" + ago(364), "Top models"},
		{"usage by agent in vain", "/usage?agent=coder", "No model calls"},
		{"usage by person", "/usage?person=discord:77&from=" + ago(364), "Top models"},
	})
}

// withMemories gives 10,000 people one each, and the whole agent 20,000 that share a word.
func withMemories(g *consoletest.Gateway) {
	g.Seed(func(tx *store.Tx) (err error) {
		for i := 0; i < 30000 && err == nil; i++ {
			tx.Now = store.Instant(i + 1)
			holder := store.AgentHolder
			if i >= 20000 {
				holder = store.PersonHolder(store.PersonID(fmt.Sprint("discord:", i)))
			}
			err = tx.AddEntry(store.ConsoleScope("main", holder, "discord:1"), &store.Entry{Type: store.Fact, Content: fmt.Sprintf("Fact %d of the quarter", i)})
		}
		return err
	})
}
