package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

func addresses(t *testing.T, s *Store) string {
	t.Helper()
	stored, err := rows[string](s.Reader, `SELECT address FROM chats ORDER BY id`)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(stored, " ")
}

func TestNodesThatStartTogetherMigrateOnceAndWriteInTurn(t *testing.T) {
	forPostgres(t)
	url := postgres.Database(t)
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			s, err := OpenPostgres(t.Context(), url, quiet)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for range 30 {
				err = errors.Join(err, s.Write(func(tx *Tx) error {
					notes, err := tx.Notes("test", "")
					return errors.Join(err, tx.SetNotes("test", map[string]string{"tally": notes["tally"] + "|"}))
				}))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	s := openAt(t, url)
	if notes, err := s.Notes("test", ""); len(notes["tally"]) != 90 {
		t.Errorf("of 90 writes, %d count: %v", len(notes["tally"]), err)
	}
	write(t, s, func(tx *Tx) error {
		return tx.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	})
	_, opening := OpenPostgres(t.Context(), url, quiet)
	for _, err := range []error{opening, ViewPostgres(url, func(Reader) error { return nil })} {
		if err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got %v", err)
		}
	}
}

func TestJobsAndNotificationsShareTheFateOfTheirWrite(t *testing.T) {
	forPostgres(t)
	s := openAt(t, postgres.Database(t))
	seat, err := s.TakeSeat(t.Context(), Node{ID: 1})
	if err != nil {
		t.Fatal(err)
	}
	change := func(id ConversationID, end error) func(*Tx) error {
		return func(tx *Tx) error {
			if end != nil || id == 5 {
				tx.alertNodes()
			}
			return errors.Join(end, tx.Offer([]Offer{{Conversation: id}}))
		}
	}
	refused, long := errors.New("refused"), strings.Repeat("\x00é", 3*newsPart)
	errs := crowd(t, s, change(1, nil), change(2, refused), change(3, nil))
	errs = append(errs, s.Write(change(4, refused)), seat.Say([]byte(long)), s.Write(change(5, nil)))
	jobs, _ := rows[string](s.Reader, `SELECT args ->> 'conversation' FROM river_job ORDER BY id`)
	var heard []bool
	for _, want := range []string{long, ""} {
		news, err := seat.Hear()
		heard = append(heard, err == nil && string(news) == want)
	}
	if got := fmt.Sprint(errs, jobs, heard); got != "[<nil> refused <nil> refused <nil> <nil>] [1 3 5] [true true]" {
		t.Error(got)
	}
}

func TestStoreOutlastsARestartOfPostgreSQL(t *testing.T) {
	forPostgres(t)
	server := postgres.Start(t)
	s := openAt(t, server.Database(t))
	write(t, s, addChat("a"))
	addresses(t, s)
	server.Crash(t)
	_, reading := s.Totals()
	for _, err := range []error{reading, s.Write(addChat("lost")), s.Problem()} {
		if !errors.Is(err, ErrUnavailable) || strings.Contains(err.Error(), postgres.Password) {
			t.Errorf("got %v", err)
		}
	}
	server.Resume(t)
	write(t, s, addChat("b"))
	addresses(t, s)
	server.Restart(t) // which no call sees
	write(t, s, addChat("c"))
	if got := addresses(t, s); got != "a b c" || s.Problem() != nil {
		t.Error(got, s.Problem())
	}
}

// atCommit calls f when the link next carries a commit to the server or, if answered, the answer to one. The data is then lost, if f says so.
func atCommit(link *postgres.Link, answered bool, f func() (lost bool)) {
	var done atomic.Bool
	link.Filter(func(data []byte, toServer bool) bool {
		// A commit goes with the writer's name, the only argument of 26 bytes.
		sent, answer := toServer && bytes.Contains(data, []byte{0, 0, 0, 26}), !toServer && bytes.Contains(data, []byte("COMMIT\x00"))
		return answered && !answer || !answered && !sent || done.Swap(true) || !f()
	})
}

func TestWriteLearnsTheFateOfACommitThatGotNoAnswer(t *testing.T) {
	forPostgres(t)
	link := postgres.NewLink(t, postgres.Database(t))
	s := openAt(t, link.URL)
	write(t, s, addChat("first"))
	var hooks []string
	change := func(address string) func(*Tx) error {
		return func(tx *Tx) error {
			tx.OnCommit(func() { hooks = append(hooks, "stored "+address) })
			tx.OnRollback(func() { hooks = append(hooks, "undone "+address) })
			return addChat(address)(tx)
		}
	}
	losses := 0
	lose := func() bool { losses++; return true }
	atCommit(link, true, lose)
	write(t, s, change("arrived"))
	atCommit(link, false, lose)
	if err := s.Write(change("lost")); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	if got := fmt.Sprint(losses, hooks, addresses(t, s)); got != "2 [stored arrived undone lost]first arrived" {
		t.Error(got)
	}
}

func TestCommitInDoubtHoldsUpNeitherOtherWritersNorAStop(t *testing.T) {
	forPostgres(t)
	link := postgres.NewLink(t, postgres.Database(t))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	s, err := OpenPostgres(ctx, link.URL, quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	atCommit(link, true, func() bool {
		link.Filter(func([]byte, bool) bool { return false })
		go func() {
			if err := s.Write(addChat("second")); !errors.Is(err, ErrUnavailable) {
				t.Errorf("the next write got %v", err)
			}
			stop()
		}()
		return true
	})
	err = s.Write(func(tx *Tx) error {
		tx.OnCommit(func() { t.Error("it counts as stored") })
		tx.OnRollback(func() { t.Error("it counts as undone") })
		return addChat("first")(tx)
	})
	if !errors.Is(err, ErrInDoubt) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

// These take seconds of real time, and so run side by side however few the cores.
func TestSilenceIsToldFromSlowness(t *testing.T) {
	forPostgres(t)
	var all sync.WaitGroup
	defer all.Wait()
	story := func(name string, tell func(t *testing.T, link *postgres.Link, linked, direct *Store)) {
		all.Go(func() {
			t.Run(name, func(t *testing.T) {
				url := postgres.Database(t)
				link := postgres.NewLink(t, url)
				tell(t, link, openAt(t, link.URL), openAt(t, url))
			})
		})
	}
	silenced := func(silence func(*postgres.Link, *Tx) error) func(*testing.T, *postgres.Link, *Store, *Store) {
		return func(t *testing.T, link *postgres.Link, linked, direct *Store) {
			holding, ended := make(chan struct{}), make(chan error)
			go func() {
				ended <- linked.Write(func(tx *Tx) error {
					err := addChat("lost")(tx)
					close(holding)
					return errors.Join(err, silence(link, tx))
				})
			}()
			<-holding
			write(t, direct, addChat("other"))
			if err := <-ended; !errors.Is(err, ErrUnavailable) {
				t.Errorf("got %v", err)
			}
			link.Heal()
			write(t, linked, addChat("back"))
			if got := addresses(t, linked); got != "other back" {
				t.Error(got)
			}
		}
	}
	story("cut between statements", silenced(func(link *postgres.Link, tx *Tx) error {
		link.Cut()
		return addChat("more")(tx)
	}))
	story("cut in a result", silenced(func(link *postgres.Link, tx *Tx) error {
		link.Filter(func(data []byte, _ bool) bool {
			if bytes.Contains(data, []byte("zzzz")) {
				link.Filter(nil)
				link.Cut()
			}
			return true
		})
		_, err := rows[string](tx.Reader, `SELECT repeat('z', 100000) FROM generate_series(1, 1000)`)
		return err
	}))
	story("cut reader", func(t *testing.T, link *postgres.Link, linked, _ *Store) {
		addresses(t, linked)
		link.Cut()
		if _, err := linked.Totals(); !errors.Is(err, ErrUnavailable) {
			t.Errorf("got %v", err)
		}
		link.Heal()
		addresses(t, linked)
	})
	for name, dawdle := range map[string]func(*Tx) error{
		"slow statement": func(tx *Tx) error { return tx.exec(`SELECT pg_sleep(7)`) },
		"slow node":      func(*Tx) error { time.Sleep(7 * time.Second); return nil },
	} {
		story(name, func(t *testing.T, _ *postgres.Link, linked, direct *Store) {
			waited := make(chan error, 1)
			write(t, linked, func(tx *Tx) error {
				go func() { waited <- direct.Write(addChat("second")) }()
				return errors.Join(dawdle(tx), addChat("first")(tx))
			})
			if err := <-waited; err != nil || addresses(t, direct) != "first second" {
				t.Error(addresses(t, direct), err)
			}
		})
	}
}

func TestNodeOutlastsAColumnThatANewerOneAdds(t *testing.T) {
	forPostgres(t)
	url := postgres.Database(t)
	older, newer := openAt(t, url), openAt(t, url)
	write(t, older, addChat("a"))
	if _, err := older.FindChat("test", "a"); err != nil { // which prepares it
		t.Fatal(err)
	}
	write(t, newer, func(tx *Tx) error { return tx.exec(`ALTER TABLE chats ADD COLUMN novel TEXT`) })
	if chat, err := older.FindChat("test", "a"); chat == nil {
		t.Error(err)
	}
	if err := older.Write(addChat("b")); errors.Is(err, ErrUnavailable) {
		write(t, older, addChat("b"))
	} else if err != nil {
		t.Error(err)
	}
}

func TestNodeSeesWhatAnotherHasSpentAndLaidDown(t *testing.T) {
	forPostgres(t)
	url := postgres.Database(t)
	one, other := openAt(t, url), openAt(t, url)
	version := one.StandingVersion()
	if spent, err := one.SpentToday("t:1", 1); spent != (Spent{}) || err != nil {
		t.Error(spent, err)
	}
	write(t, other, func(tx *Tx) error {
		return errors.Join(tx.AddUsage(Spender{Task: &Task{ID: 1, Requester: "t:1"}, Chat: 1, Member: true}, []Usage{{InputTokens: 3 << 30}}),
			tx.AddUsage(Spender{Task: &Task{ID: 2, Requester: "t:2"}, Chat: 1}, []Usage{{OutputTokens: 1}}))
	})
	if spent, err := one.SpentToday("t:1", 1); spent != (Spent{3 << 30, 3<<30 + 1, 3 << 30, 3<<30 + 1}) || one.StandingVersion() != version {
		t.Error(spent, err)
	}
	write(t, other, func(tx *Tx) error { return tx.AddEntry(scopeOf("t:1"), &Entry{Type: Rule, Content: "Be brief."}) })
	if one.StandingVersion() == version {
		t.Error("the new rule goes unnoticed")
	}
}

func TestNoErrorShowsThePassword(t *testing.T) {
	forPostgres(t)
	_, rest, _ := strings.Cut(postgres.Database(t), "@")
	host, _, _ := strings.Cut(rest, "/")
	for _, url := range []string{
		"postgres://u:zq1@HOST/none", "postgres://u:zq1@zq2@HOST/db", "postgres://u:zq1/zq2@HOST/db", "postgres://u:zq1%zq2@HOST/db",
		"postgres://u:zq1?zq2@HOST/db", "postgres://u:zq1#zq2@HOST/db", "postgres://u@HOST/db?password=zq1&sslmode=odd", "mysql://u:zq1@HOST/db", "",
	} {
		if _, err := OpenPostgres(t.Context(), strings.Replace(url, "HOST", host, 1), quiet); err == nil || strings.Contains(err.Error(), "zq") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
