package storetest

import (
	"database/sql"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/store"
)

// history is half a million turns, and so a million messages. Conversation 1 is the console's, and 10001 another channel's, each with
// 100,000 turns. The rest are spread over 10,000 conversations of each. 100,000 more turns wait for a person, and 150,000 messages are undelivered.
const history = `
CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600000) SELECT i, NOW - 600000 + i AS at FROM n;
INSERT INTO chats (id, channel, address, former_address, direct, folder, has_parked, has_guests, spoken, agent)
	SELECT i, iif(i = 1, 'console', 'discord'), iif(i = 1, 'admin', i), '', TRUE, 'f' || i, FALSE, FALSE, FALSE, '' FROM n WHERE i <= 10001;
INSERT INTO conversations (id, chat_id, thread, agent, policy, cautious, model, work_dir, history_from, folded_to, has_refs, private, recapped, warned_at, about, created_at, closed_at)
	SELECT i, max(1, i - 9999), iif(i <= 10000, 't' || i, ''), '', '', FALSE, '', '', 0, 0, FALSE, FALSE, 0, 0, 0, 1, 0 FROM n WHERE i <= 20000;
INSERT INTO console_projects SELECT i, 'main', 'Project ' || i FROM n WHERE i <= 20;
INSERT INTO console_threads SELECT 't' || i, 'Subject number ' || i, TRUE, iif(i % 10 = 0, i / 10 % 20 + 1, 0), i % 1000 = 1, at FROM n WHERE i <= 10000;
INSERT INTO tasks (id, conversation_id, requester, requester_name, kind, input, state, lease, crashes, acting, pause_id, held_until, joined_to, trusted, parent_id, spent, position, created_at, ended_at)
	SELECT i, CASE WHEN i <= 100000 THEN 1 WHEN i <= 200000 THEN 10001 WHEN i <= 500000 THEN i % 20000 + 1 ELSE i % 9999 + 10002 END, 'discord:' || (i % 9999), 'Someone', '',
		json_object('id', 'm' || i, 'text', 'Question ' || i), iif(i <= 500000, 'completed', 'waiting_approval'), 1, 0, FALSE, iif(i > 500000, i, 0), 0, 0, FALSE, 0, 0,
		iif(i <= 500000, i, 0), at, iif(i <= 500000, at, 0) FROM n;
INSERT INTO steps SELECT i, seq, role, PROSE, '{}', at FROM n CROSS JOIN (SELECT 0 AS seq, 'user' AS role UNION ALL SELECT 1, 'assistant') WHERE i <= 500000;
INSERT INTO pauses (id, code, task_id, conversation_id, requester, kind, state, prompt, subject, needs_admin, on_host, can_trust, decided_by, created_at, expires_at, decided_at)
	SELECT id, 'c' || id, id, conversation_id, requester, 'approval', 'pending', PROSE, '', TRUE, FALSE, FALSE, '', created_at, created_at + 7200000, 0 FROM tasks WHERE id > 500000;
INSERT INTO outbounds (chat_id, thread, task_id, pause_id, kind, text, reply_to, amends, state, parts_sent, message_id, not_before, error, created_at, sent_at, kept)
	SELECT iif(i <= 100000, 1, i % 9999 + 2), iif(i <= 100000, 't1', ''), i, 0, 'reply', PROSE, 'm' || i, 0,
		CASE WHEN i <= 100000 THEN 'sent' WHEN i % 3 = 0 THEN 'failed' WHEN i % 3 = 1 THEN 'parked' ELSE 'pending' END, 0, '', 0, '', at, at, i <= 100000 FROM n WHERE i <= 250000;`

// Million fills the new SQLite store of a data directory with [history] up to now, and then runs more statements.
// They can use the table n, and the words PROSE and NOW.
func Million(t testing.TB, dir string, now store.Instant, more ...string) {
	t.Helper()
	const prose = `'The **figures** for the quarter are in, and they are better than the last. See [the report](https://a.example/r) for each region, and tell me what to do next.'`
	s, err := store.Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
	db, err := sql.Open("sqlite", filepath.Join(dir, store.FileName)+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
	if err == nil {
		defer db.Close()
		_, err = db.Exec(strings.NewReplacer("PROSE", prose, "NOW", fmt.Sprint(now)).Replace(history + strings.Join(more, "")))
	}
	if err != nil {
		t.Fatal(err)
	}
}
