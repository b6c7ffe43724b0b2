package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func daysAgo(t testing.TB, s *Store, days int, change func(*Tx) error) {
	t.Helper()
	write(t, s, func(tx *Tx) error {
		tx.Now = tx.Now.Add(-time.Duration(days) * 24 * time.Hour)
		return change(tx)
	})
}

func wantRows(t *testing.T, s *Store, query, want string) {
	t.Helper()
	if got, err := rows[string](s.Reader, query); err != nil || strings.Join(got, ", ") != want {
		t.Errorf("%s gives %q, want %q (%v)", query, got, want, err)
	}
}

func TestSweepRemovesWhatIsOldAndKeepsTheTotals(t *testing.T) {
	s := open(t, t.TempDir())
	const many = 2*batchSize + 7
	for _, days := range []int{40, 8, 6} {
		daysAgo(t, s, days, func(tx *Tx) (err error) {
			for i := 0; i < many && err == nil; i++ {
				_, err = tx.NoteInbound(fmt.Sprint("channel", i%3), fmt.Sprint(i, "-", days))
				call := Usage{InputTokens: 1, Recipe: &Recipe{System: "always", Recap: fmt.Sprint("day ", days)}}
				err = errors.Join(err, tx.AddUsage(Spender{Task: &Task{ID: TaskID(i % 50)}}, []Usage{call}))
			}
			return err
		})
	}
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantRows(t, s, `SELECT count(*) FROM inbound_keys UNION ALL SELECT count(*) FROM usages UNION ALL SELECT sum(calls) FROM usage_totals`, fmt.Sprint(many, ", ", 2*many, ", ", 3*many))
	wantRows(t, s, `SELECT body FROM trace_texts WHERE body <> '' ORDER BY body`, "always, day 6, day 8")
}

func TestSweepSparesTheOutboundsThatAreStillNeeded(t *testing.T) {
	s := open(t, t.TempDir())
	task := addTask(t, s)
	c, err := s.Conversation(task.ConversationID)
	if err != nil {
		t.Fatal(err)
	}
	daysAgo(t, s, 40, func(tx *Tx) error {
		pause := &Pause{TaskID: task.ID, ConversationID: c.ID, State: PausePending}
		err := tx.AddPause(pause)
		for _, o := range []Outbound{
			{Text: "amended", State: OutboundSent}, {Text: "waiting", State: OutboundPending, Amends: 1},
			{Text: "sent", State: OutboundSent}, {Text: "failed", State: OutboundFailed},
			{Text: "progress", State: OutboundSent, TaskID: task.ID}, {Text: "prompt", State: OutboundSent, PauseID: pause.ID},
			{Text: "parked", State: OutboundParked}, {Text: "newest", State: OutboundSent},
		} {
			state := o.State
			o.Chat = c.Chat
			err = errors.Join(err, tx.AddOutbound(&o))
			o.State = state
			err = errors.Join(err, tx.SaveOutbound(&o))
		}
		return err
	})
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantRows(t, s, `SELECT text FROM outbounds ORDER BY id`, "amended, waiting, progress, prompt, parked, newest")
}
