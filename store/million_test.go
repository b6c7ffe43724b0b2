package store

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// grow adds so many answered messages to what populate has stored. They are in a hundredth as many chats, of which the
// first has a tenth. One in twenty had an approval, and one in ten left a reference and a memory.
func grow(b *testing.B, s *Store, messages int) {
	if s.Shared() { // checking the references would take most of the time
		const ofEachKey = `SELECT string_agg('ALTER TABLE ' || conrelid::regclass || %s, '; ') FROM pg_constraint WHERE contype = 'f'`
		drop := column(b, s.Reader, fmt.Sprintf(ofEachKey, `' DROP CONSTRAINT ' || conname`))
		add := column(b, s.Reader, fmt.Sprintf(ofEachKey, `' ADD ' || pg_get_constraintdef(oid) || ' NOT VALID'`))
		write(b, s, func(tx *Tx) error { return tx.exec(drop[0]) })
		defer write(b, s, func(tx *Tx) error { return tx.exec(add[0]) })
	}
	chats := messages / 100
	series := func(n int, insert string) {
		write(b, s, func(tx *Tx) error {
			return tx.exec(fmt.Sprintf(`WITH RECURSIVE series (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM series WHERE i < %d) `, n+9) + insert)
		})
	}
	// copies repeats a table's first row, with some columns set.
	copies := func(n int, table string, set map[string]string) {
		found, err := s.db.Raw(`SELECT * FROM ` + table + ` LIMIT 0`).Rows()
		if err != nil {
			b.Fatal(err)
		}
		columns, _ := found.Columns()
		found.Close()
		for i, column := range columns {
			if value, ok := set[column]; ok {
				columns[i] = value
			}
		}
		series(n, `INSERT INTO `+table+` SELECT `+strings.Join(columns, ", ")+` FROM (SELECT * FROM `+table+` LIMIT 1) AS model CROSS JOIN series`)
	}
	in := fmt.Sprintf(`CASE WHEN i %% 10 = 0 THEN 1 ELSE 10 + i %% %d END`, chats)
	person, text := `'1:' || `+in, `'`+strings.Repeat("word ", 20)+`' || i`
	copies(chats, "chats", map[string]string{"id": "i", "address": "'a' || i", "folder": "'f' || i"})
	copies(chats, "conversations", map[string]string{"id": "i", "chat_id": "i"})
	copies(chats, "shelves", map[string]string{"id": "i", "holder": "'person:1:' || i"})
	copies(chats, "jobs", map[string]string{"id": "i", "chat_id": "i", "creator": "'1:' || i", "next_at": "i"})
	copies(chats*10, "usage_totals", map[string]string{"day": "'2020-01-' || (10 + i % 10)", "requester": "'1:' || (i / 10)", "chat_id": "i / 10"})
	copies(messages, "tasks", map[string]string{"id": "i", "conversation_id": in, "requester": person, "position": "i", "created_at": "i", "ended_at": "i"})
	copies(2*messages-10, "steps", map[string]string{"task_id": "5 + i / 2", "seq": "i % 2", "text": text})
	copies(messages, "usages", map[string]string{"task_id": "i", "conversation_id": in})
	copies(messages, "outbounds", map[string]string{"id": "i", "chat_id": in, "task_id": "i", "state": "'sent'", "text": text, "awaited": "FALSE",
		"pause_id": "CASE WHEN i % 20 = 0 THEN i / 20 ELSE 0 END"})
	copies(messages/20, "pauses", map[string]string{"id": "i", "code": "'c' || i", "task_id": "i", "conversation_id": in, "requester": person, "state": "'approved'"})
	copies(messages/10, "refs", map[string]string{"task_id": "i", "conversation_id": in})
	copies(messages/10, "entries", map[string]string{"id": "i", "shelf_id": in, "author": person, "updated_at": "i"})
	copies(messages/10, "texts", map[string]string{"id": "i", "entry_id": "i", "shelf_id": in, "block": "i / 5120"})
	if s.Shared() { // what autovacuum does within a minute
		write(b, s, func(tx *Tx) error {
			return tx.exec(`SELECT setval(sequencename::text, 1 << 30) FROM pg_sequences; ANALYZE`)
		})
	}
}

// beside does some long work once, and reports how long other writes wait meanwhile.
func beside(b *testing.B, s *Store, name string, work func() error) {
	b.Run(name, func(b *testing.B) {
		if b.N > 1 {
			b.Skip("it changes the store, so run it with -benchtime 1x")
		}
		done := make(chan error, 1)
		go func() { done <- work() }()
		var waits []time.Duration
		for ; len(done) == 0 || waits == nil; time.Sleep(2 * time.Millisecond) {
			asked := time.Now()
			write(b, s, func(tx *Tx) error { return tx.SetNotes("c", map[string]string{"at": fmt.Sprint(asked)}) })
			waits = append(waits, time.Since(asked))
		}
		if err := <-done; err != nil {
			b.Fatal(err)
		}
		slices.Sort(waits)
		b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-wait-ms")
		b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "longest-wait-ms")
	})
}

// BenchmarkMillionTurns looks for scans in a store of that many, and then times the jobs that change much of it.
func BenchmarkMillionTurns(b *testing.B) {
	s := open(b, b.TempDir())
	populate(b, s, "1")
	grow(b, s, 1_000_000)
	b.Run("every method", func(b *testing.B) { nameSlowMethods(b, s) })

	erase := func(person PersonID) func() error {
		return func() error {
			footprint, err := s.FootprintOf(Task{ID: 1 << 40, ConversationID: 1 << 40, Requester: person})
			return cmp.Or(err, s.Erase(footprint, s.Write))
		}
	}
	beside(b, s, "a group moves", func() error {
		return s.Write(func(tx *Tx) error { return tx.MoveChat(&Chat{ID: 11, Channel: "1"}, "new") })
	})
	beside(b, s, "erasing 100 turns", erase("1:9999"))
	beside(b, s, "deleting 100,000 turns", func() error {
		err := s.Write(func(tx *Tx) error {
			_, err := tx.DeleteThread("1", []ConversationID{1})
			return err
		})
		return cmp.Or(err, s.FinishDeletions(b.Context()))
	})
	beside(b, s, "erasing 100,000 turns", erase("1:1"))
	beside(b, s, "the rewrite after an erasure", s.Scrub)
}

// nameSlowMethods prints each that takes over 2 ms, and so may scan.
func nameSlowMethods(b *testing.B, s *Store) {
	calls := map[string]func(){}
	for method := range reflect.TypeFor[*Tx]().Methods() {
		if !slices.Contains([]string{"OnCommit", "OnRollback", "MovePaths"}, method.Name) { // nobody else waits on a restore
			calls[method.Name] = func() { _ = callWithSamples(s, method) }
		}
	}
	for name, filter := range map[string]TraceFilter{
		"all": {}, "busy chat": {Chat: 1}, "chat": {Chat: 9999}, "person": {Person: "1:9999"}, "state": {State: TaskFailed}, "day": {Since: 100, Until: 200}, "keyword": {Keyword: "absent"},
	} {
		calls["Traces by "+name] = func() { _, _ = s.Traces(filter, 50) }
	}
	calls["SpentToday"] = func() { _, _ = s.SpentToday("1:1", 1) }
	for b.Loop() {
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			var times []time.Duration
			// After five calls PostgreSQL may settle on one plan for all arguments.
			for begun := time.Now(); len(times) < 12 && time.Since(begun) < time.Second/2; {
				start := time.Now()
				calls[name]()
				times = append(times, time.Since(start))
			}
			if early, late := slices.Min(times[:min(len(times), 5)]), slices.Min(times[len(times)*2/3:]); max(early, late) > 2*time.Millisecond {
				fmt.Printf("  %-24s %7.1f ms at first, %7.1f ms later\n", name, early.Seconds()*1000, late.Seconds()*1000)
			}
		}
	}
}
