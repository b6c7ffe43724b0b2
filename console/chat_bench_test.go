package console_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/consoletest"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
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
INSERT INTO console_threads SELECT 't' || i, 'Subject number ' || i, TRUE, PROSE, iif(i % 10 = 0, i / 10 % 20 + 1, 0), i % 1000 = 1, at FROM n WHERE i <= 10000;
INSERT INTO tasks (id, conversation_id, requester, requester_name, kind, input, state, lease, crashes, acting, pause_id, held_until, joined_to, trusted, parent_id, spent, position, created_at, ended_at)
	SELECT i, CASE WHEN i <= 100000 THEN 1 WHEN i <= 200000 THEN 10001 WHEN i <= 500000 THEN i % 20000 + 1 ELSE i % 9999 + 10002 END, 'discord:' || i % 9999, 'Someone', '',
		json_object('id', 'm' || i, 'text', 'Question ' || i), iif(i <= 500000, 'completed', 'waiting_approval'), 1, 0, FALSE, iif(i > 500000, i, 0), 0, 0, FALSE, 0, 0,
		iif(i <= 500000, i, 0), at, iif(i <= 500000, at, 0) FROM n;
INSERT INTO steps SELECT i, seq, role, PROSE, '{}', at FROM n CROSS JOIN (SELECT 0 AS seq, 'user' AS role UNION ALL SELECT 1, 'assistant') WHERE i <= 500000;
INSERT INTO pauses (id, code, task_id, conversation_id, requester, kind, state, prompt, subject, needs_admin, on_host, can_trust, decided_by, created_at, expires_at, decided_at)
	SELECT id, 'c' || id, id, conversation_id, requester, 'approval', 'pending', PROSE, '', TRUE, FALSE, FALSE, '', created_at, created_at + 7200000, 0 FROM tasks WHERE id > 500000;
INSERT INTO outbounds (chat_id, thread, task_id, pause_id, kind, text, reply_to, amends, state, parts_sent, message_id, not_before, error, created_at, sent_at, kept)
	SELECT iif(i <= 100000, 1, i % 9999 + 2), iif(i <= 100000, 't1', ''), i, 0, 'reply', PROSE, 'm' || i, 0,
		CASE WHEN i <= 100000 THEN 'sent' WHEN i % 3 = 0 THEN 'failed' WHEN i % 3 = 1 THEN 'parked' ELSE 'pending' END, 0, '', 0, '', at, at, i <= 100000 FROM n WHERE i <= 250000;`

func withHistory(b *testing.B, now store.Instant, more ...string) func(*consoletest.Gateway) {
	const prose = `'The **figures** for the quarter are in, and they are better than the last. See [the report](https://a.example/r) for each region, and tell me what to do next.'`
	return func(g *consoletest.Gateway) {
		g.Seed(func(*store.Tx) error { return nil })
		db, err := sql.Open("sqlite", filepath.Join(g.Dir, store.FileName)+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
		if err == nil {
			defer db.Close()
			_, err = db.Exec(strings.NewReplacer("PROSE", prose, "NOW", fmt.Sprint(now)).Replace(history + strings.Join(more, "")))
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}

func median(all []time.Duration) time.Duration {
	slices.Sort(all)
	return all[len(all)/2]
}

// BenchmarkChatPagesWithAMillionMessages fails if the median of a page is over 50 ms.
func BenchmarkChatPagesWithAMillionMessages(b *testing.B) {
	seeded := store.Now()
	g := consoletest.Start(b, withHistory(b, seeded))
	timePages(b, g, [][3]string{
		{"new", "/chat", "Subject number 9999"},
		{"long conversation", "/chat/1", "Question 500000"},
		{"its start", "/chat/1/earlier?turn=20&aside=999999", "Question 19"},
		{"another channel's", "/chat/10001", "Question 490000"},
		{"list's end", "/chat/threads?key=loose&at=" + fmt.Sprint(seeded-600000+100), "Subject number 99<"},
		{"search", "/chat/list?q=quarter", "Subject number"},
		{"search in vain", "/chat/list?q=nowhere", "Nothing matches"},
		{"search of other channels in vain", "/chat/list?q=nowhere&others=yes", "Nothing matches"},
		{"inbox", "/inbox", "99+"},
		{"inbox's end", "/inbox?expires=" + fmt.Sprint(seeded+7200000-100), "figures"},
		{"failed", "/deliveries?state=failed", "figures"},
		{"parked, at the end", "/deliveries?state=parked&after=100100", "figures"},
		{"stuck", "/deliveries?state=pending", "figures"},
	})
}

// timePages takes the name of each page, its path, and words that it must hold.
func timePages(b *testing.B, g *consoletest.Gateway, pages [][3]string) {
	for _, page := range pages {
		b.Run(page[0], func(b *testing.B) {
			g.Want(g.Get(page[1]), http.StatusOK, page[2])
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				g.Get(page[1])
				took = append(took, time.Since(began))
			}
			b.ReportMetric(slices.Min(took).Seconds()*1000, "min-ms")
			if b.ReportMetric(median(took).Seconds()*1000, "median-ms"); median(took) > 50*time.Millisecond {
				b.Errorf("its median is %v, and its best %v", median(took), slices.Min(took))
			}
		})
	}
}

// BenchmarkReplyBesideOpenStreams compares a reply's median time with and without 200 open pages, in alternating rounds.
// Each page shows a conversation of its own, as a browser's tabs do.
func BenchmarkReplyBesideOpenStreams(b *testing.B) {
	g := consoletest.Start(b)
	pages := make([]string, 200)
	for i := range pages {
		pages[i] = converse(g, "/whoami")
	}
	people := int64(100)
	replies := map[string]func() time.Duration{
		"on Telegram": func() time.Duration {
			people++ // a chat of their own, so that no reply is paced
			time.Sleep(40 * time.Millisecond)
			seat, began := g.Telegram.Direct(telegram.User{ID: people, Name: "Member"}), time.Now()
			seat.Say("Hi")
			if err := g.Telegram.Wait(b.Context(), func() bool { return len(seat.Messages()) > 0 }); err != nil {
				b.Fatal(err)
			}
			return time.Since(began)
		},
		"in the console": func() time.Duration {
			path := converse(g, "/whoami")
			stream := openStream(b, g, path)
			defer stream.Close()
			time.Sleep(60 * time.Millisecond)
			began := time.Now()
			g.Post(path, "text", "Hi")
			for !strings.Contains(g.Get(path+"/earlier?turn=2&aside=1").Body, "Hello.") { // a stream's frames would hide a difference
				runtime.Gosched()
			}
			return time.Since(began)
		},
	}
	for name, reply := range replies {
		b.Run(name, func(b *testing.B) {
			var alone, beside []time.Duration
			for b.Loop() {
				for range 15 {
					alone = append(alone, reply())
				}
				var streams []io.Closer
				for _, page := range pages {
					stream := openStream(b, g, page)
					go func() { _, _ = io.Copy(io.Discard, stream) }()
					streams = append(streams, stream)
				}
				for range 15 {
					beside = append(beside, reply())
				}
				for _, stream := range streams {
					stream.Close()
				}
			}
			ratio := float64(median(beside)) / float64(median(alone))
			b.ReportMetric(median(alone).Seconds()*1000, "alone-ms")
			if b.ReportMetric(ratio, "ratio"); ratio > 1.5 {
				b.Errorf("a reply takes %v alone, and %v beside the streams", median(alone), median(beside))
			}
		})
	}
}
