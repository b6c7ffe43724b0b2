package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/clawgate/clawgate/store"
)

// TestKillAtTheMomentOfFiringLosesAndRepeatsNothing has a task and a reminder fall due
// together, again and again, and kills the gateway a little later each time.
func TestKillAtTheMomentOfFiringLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	delays := []time.Duration{-2000, 500, 1000, 1500, 2000, 3000, 5000, 9000} // microseconds
	kinds := []string{"task", "reminder"}
	const firstMember = 10 // each job has a chat of its own
	s := newScene(t, obedient)
	s.start()
	for i := range len(delays) * len(kinds) {
		member := s.member(int64(firstMember + i))
		member.Say(order("cron", map[string]any{"action": "add", "kind": kinds[i%len(kinds)], "message": "ping", "every_seconds": 3600}))
		s.expect(member, "Scheduled")
	}
	s.settle()
	s.Kill()
	inspect := func(round int, look func(tx *store.Tx, i int, job store.JobRecord) error) {
		db, err := store.Open(s.Dir, slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		for i := round * len(kinds); i < (round+1)*len(kinds); i++ {
			err := db.Write(func(tx *store.Tx) error {
				jobs, err := tx.JobsBy(store.PersonID(fmt.Sprint("telegram:", firstMember+i)))
				if len(jobs) != 1 {
					return errors.Join(err, errors.New("it is gone"))
				}
				return look(tx, i, jobs[0])
			})
			if err != nil {
				t.Fatalf("job %d: %v", i, err)
			}
		}
	}
	for round, delay := range delays {
		var due store.Instant
		inspect(round, func(tx *store.Tx, _ int, job store.JobRecord) error {
			due = cmp.Or(due, tx.Now.Add(400*time.Millisecond))
			job.NextAt = due
			return tx.SaveJob(&job.Job)
		})
		s.start()
		time.Sleep(time.Until(due.Time().Add(delay * time.Microsecond)))
		s.Kill()
		inspect(round, func(_ *store.Tx, _ int, job store.JobRecord) error {
			if fired := len(job.Firings) > 0; fired != (job.NextAt > due) || fired != (job.ConversationID != 0 || job.OutboundID != 0) {
				return fmt.Errorf("only a part of its firing is stored: %+v", job)
			}
			return nil
		})
		s.start() // so that each round's messages meet one kill
		for i := range kinds {
			s.expect(s.member(int64(firstMember+round*len(kinds)+i)), "⏰")
		}
		s.settle()
		s.Kill()
	}

	for round := range delays {
		inspect(round, func(tx *store.Tx, i int, job store.JobRecord) error {
			c, err := tx.Conversation(job.ConversationID)
			// Telegram cannot tell a repeat, so a kill between a send and its record may cause one.
			shown := len(showing(s.member(int64(firstMember+i)), "⏰"))
			if len(job.Firings) != 1 || job.Firings[0].Status != store.FiringSucceeded || c != nil && c.Turns != 1 || shown > 2 {
				return fmt.Errorf("shown %d times, with the log %+v and the conversation %+v", shown, job.Firings, c)
			}
			return err
		})
	}
}
