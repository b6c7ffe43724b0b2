package store

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCallersOfTokensAreNeverConfused(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		token := Token{ID: rapid.SampledFrom([]string{"a", "a.2"}).Draw(r, "token")}
		user := rapid.StringOf(rapid.SampledFrom([]rune("a/:%2F `\n字"))).Draw(r, "user")
		person := token.Person(user)
		if id, again := person.Caller(); id != token.ID || again != user || person.Nameless() != (user == "") {
			r.Fatalf("%q reads as %q and %q", person, id, again)
		}
	})
}

func TestSweepRemovesOnlyOldRequestsOfNamelessCallers(t *testing.T) {
	s, token := open(t, t.TempDir()), Token{ID: "app"}
	request := func(user, thread string, ended Instant) {
		write(t, s, func(tx *Tx) error {
			person := token.Person(user)
			channel, address := person.Split()
			chat, err := tx.EnsureChat(channel, address, true)
			if err != nil {
				return err
			}
			c := &Conversation{Chat: *chat, Thread: thread}
			errs := []error{tx.AddConversation(c)}
			turn := &Task{ConversationID: c.ID, Requester: person, State: TaskCompleted, Position: 1, EndedAt: ended}
			errs = append(errs, tx.AddTask(turn))
			child := &Task{ConversationID: c.ID, Requester: person, State: TaskCompleted, ParentID: turn.ID, Position: ChildPosition, EndedAt: ended}
			errs = append(errs, tx.AddTask(child), tx.AddSteps(child.ID, 0, []Step{{Text: thread}}), tx.AddReference(child, 0, Reference{}),
				tx.AddCitations(c.ID, []string{"example.com"}), tx.AddOutbound(&Outbound{Chat: *chat, Thread: thread, TaskID: turn.ID, ReplyTo: "1"}),
				tx.AddReceipt(Receipt{Key: thread, TaskID: turn.ID, CreatedAt: ended}))
			return errors.Join(errs...)
		})
	}
	old := Now().Add(-requestLifetime - 1e9)
	request("", "old", old)
	request("ann", "named", old)
	request("", "young", Now())
	request("", "newest", old)
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	kept := []string{"named", "young", "newest"}
	for query, want := range map[string][]string{
		`SELECT thread FROM conversations ORDER BY id`: kept, `SELECT thread FROM outbounds ORDER BY id`: kept,
		`SELECT text FROM steps ORDER BY task_id`: kept, `SELECT key FROM receipts`: {"young"},
		`SELECT "table" FROM pragma_foreign_key_check`: nil,
	} {
		if got, err := rows[string](s.Reader, query); !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", query, got, err)
		}
	}
}

func TestSweepOfRequestsAccountsForEveryTableThatRefersToOne(t *testing.T) {
	never := []string{"pauses", "recaps"} // a nameless caller has neither
	tables, err := rows[string](openFile(t, t.TempDir()).Reader, `SELECT DISTINCT s.name FROM sqlite_schema s, pragma_foreign_key_list(s.name) k
		WHERE k."table" IN ('conversations', 'tasks', 'manifests')`)
	if len(tables) == 0 {
		t.Fatal(err)
	}
	for _, table := range tables {
		deletes := func(rows string) bool { return strings.HasPrefix(rows, table+" ") }
		if !slices.ContainsFunc(slices.Concat(requestRows, requestTaskRows), deletes) && !slices.Contains(never, table) {
			t.Errorf("sweeping a request would leave its rows in %s", table)
		}
	}
}
