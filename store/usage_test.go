package store

import (
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestTotalsAndTheMeterCountJustTheCallsInScope(t *testing.T) {
	s := open(t, t.TempDir())
	type call struct {
		person       PersonID
		chat         ChatID
		model        string
		day          Day
		member       bool
		days, tokens int
	}
	people, chats := rapid.SampledFrom([]PersonID{"a:1", "a:12", "b:1"}), rapid.SampledFrom([]ChatID{1, 2, 3})
	var all []call // of every round, as they share the store
	sum := func(counts func(call) bool) (tokens int) {
		for _, c := range all {
			if counts(c) {
				tokens += c.tokens
			}
		}
		return tokens
	}
	undone := errors.New("undone")
	rapid.Check(t, func(r *rapid.T) {
		c := call{
			person: people.Draw(r, "person"), chat: chats.Draw(r, "chat"), model: rapid.SampledFrom([]string{"x", "y"}).Draw(r, "model"),
			member: rapid.Bool().Draw(r, "member"), days: rapid.IntRange(0, 2).Draw(r, "days"), tokens: rapid.IntRange(1, 999).Draw(r, "tokens"),
		}
		outcome := rapid.SampledFrom([]error{nil, nil, undone}).Draw(r, "outcome")
		err := s.Write(func(tx *Tx) error {
			tx.Now = tx.Now.Add(-time.Duration(c.days) * 24 * time.Hour)
			c.day = tx.Now.Day()
			by := Spender{Task: &Task{Requester: c.person}, Chat: c.chat, Member: c.member}
			return errors.Join(tx.AddUsage(by, []Usage{{Model: c.model, InputTokens: c.tokens - 1, OutputTokens: 1}}), outcome)
		})
		if err == nil {
			all = append(all, c)
		}

		person, chat, today := people.Draw(r, "asker"), chats.Draw(r, "place"), Now().Day()
		want := Spent{
			sum(func(c call) bool { return c.day == today && c.person == person }), sum(func(c call) bool { return c.day == today && c.chat == chat }),
			sum(func(c call) bool { return c.day == today && c.member }), sum(func(c call) bool { return c.day == today }),
		}
		if got, err := s.SpentToday(person, chat); got != want || err != nil {
			r.Fatalf("the meter has %v, want %v (%v)", got, want, err)
		}
		totals, err := s.UsageTotals(UsageFilter{From: c.day, Person: person, Chat: chat}, ByDay, ByModel)
		inScope := func(o call) bool { return o.day >= c.day && o.person == person && o.chat == chat }
		wrong := func(t UsageTotal) bool {
			return t.Tokens() != sum(func(o call) bool { return inScope(o) && o.day == t.Day && o.model == t.Model })
		}
		if err != nil || slices.ContainsFunc(totals, wrong) || SumOf(totals).Tokens() != sum(inScope) {
			r.Fatalf("the totals are %v (%v)", totals, err)
		}
	})
}

func TestFailureToRecordACallFailsNoWrite(t *testing.T) {
	s := open(t, t.TempDir())
	write(t, s, func(tx *Tx) error { return tx.exec(`DROP TABLE trace_texts`) })
	write(t, s, func(tx *Tx) error {
		return tx.AddUsage(Spender{Task: &Task{}}, []Usage{{InputTokens: 7, Recipe: &Recipe{}}})
	})
	wantRows(t, s, `SELECT input_tokens FROM usage_totals`, "7")
}

func TestMergedChatsShareTheirTotals(t *testing.T) {
	s := open(t, t.TempDir())
	write(t, s, func(tx *Tx) error {
		old, err := tx.EnsureChat("test", "old", false)
		early, _ := tx.EnsureChat("test", "new", false)
		for _, chat := range []*Chat{old, early} {
			err = errors.Join(err, tx.AddUsage(Spender{Task: &Task{}, Chat: chat.ID}, []Usage{{InputTokens: 7}}))
		}
		return errors.Join(err, tx.MoveChat(old, "new"))
	})
	wantRows(t, s, `SELECT chat_id || ' ' || input_tokens FROM usage_totals`, "1 14")
}

// BenchmarkMillionCalls reads a year of 250,000 turns with four calls each, by 100 people in 100 chats, to two models.
func BenchmarkMillionCalls(b *testing.B) {
	s, now := openFile(b, b.TempDir()), Now()
	write(b, s, func(tx *Tx) error {
		const count = `WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ?) `
		return errors.Join(
			tx.exec(count+`INSERT INTO chats (channel, address, former_address, direct, folder, has_parked, has_guests, spoken, agent)
				SELECT 'c', i, '', 1, i, 0, 0, 0, '' FROM n`, 100),
			tx.exec(`INSERT INTO conversations (chat_id, thread, agent, policy, cautious, model, work_dir, history_from, folded_to, has_refs, private, recapped, warned_at, about, created_at, closed_at)
				SELECT id, '', '', '', 0, '', '', 0, 0, 0, 0, 0, 0, 0, 0, 0 FROM chats`),
			tx.exec(count+`INSERT INTO tasks (conversation_id, requester, requester_name, kind, input, state, lease, crashes, acting, pause_id, held_until, joined_to, trusted, parent_id, spent, position, created_at, ended_at)
				SELECT i % 100 + 1, 'c:' || (i % 100 + 1), '', '', '{"text":"a question"}', 'completed', 1, 0, 0, 0, 0, 0, 0, 0, 0, i, ? - (250000 - i) * 126000, 1 FROM n`, 250_000, now),
			tx.exec(`INSERT INTO usages SELECT tasks.id, value, conversation_id, requester, 'main', 'model' || (value % 2), 'loop', 'ok', 900, 90, 0, 0, 5, created_at, 0, 0, 0, '{"stored":2}'
				FROM tasks, json_each('[1, 2, 3, 4]')`),
			tx.exec(`INSERT INTO usage_totals SELECT date(created_at / 1000, 'unixepoch'), requester, conversation_id, agent, model, purpose, 1, 0,
				count(*), 0, 0, sum(input_tokens), sum(output_tokens), 0 FROM usages GROUP BY 1, 2, 5`))
	})
	month := now.Add(-30 * 24 * time.Hour).Day()
	totals := func(f UsageFilter, by ...Dimension) func() error {
		return func() error { _, err := s.UsageTotals(f, by...); return err }
	}
	for _, query := range []struct {
		name string
		run  func() error
	}{
		{"a month by day and model", totals(UsageFilter{From: month}, ByDay, ByModel)},
		{"a year by day and model", totals(UsageFilter{}, ByDay, ByModel)},
		{"a year by chat", totals(UsageFilter{}, ByChat)},
		{"a person's year", totals(UsageFilter{Person: "c:7"}, ByModel)},
		{"a chat's day", totals(UsageFilter{Chat: 7, From: now.Day(), To: now.Day()}, ByModel)},
	} {
		b.Run(query.name, func(b *testing.B) {
			for b.Loop() {
				if err := query.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	beside(b, s, "a sweep of eleven months", func() error { return s.Sweep(b.Context()) })
}
