package store

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"
)

const (
	// patrolEvery is how often one node of all looks for work that a failure has left without a job.
	patrolEvery = 30 * time.Second
	// declinedRest outlasts the fetch that follows a job's end. It is far below River's second between polls, so the others' come first.
	declinedRest = 100 * time.Millisecond
)

// An Offer is a River job which says that a conversation has work. It is only a
// hint, as the tasks' rows are the truth: one too many finds nothing to do.
type Offer struct {
	Conversation ConversationID `json:"conversation"`
	// Background work gets the places that nobody else wants.
	Background bool `json:"-"`
}

// Kind implements [river.JobArgs].
func (Offer) Kind() string { return "conversation" }

// InsertOpts implements [river.JobArgsWithInsertOpts].
func (o Offer) InsertOpts() river.InsertOpts {
	if o.Background {
		return river.InsertOpts{Priority: 2, MaxAttempts: 1}
	}
	return river.InsertOpts{Priority: 1, MaxAttempts: 1}
}

// A patrol comes after every offer, so work that it finds waiting has none.
type patrol struct{}

func (patrol) Kind() string { return "patrol" }

func (patrol) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Priority: 3, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: patrolEvery, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
}

// inserter has no connections: it writes in the transactions that it is given.
var inserter = sync.OnceValues(func() (*river.Client[pgx.Tx], error) {
	return river.NewClient(riverpgxv5.New(nil), &river.Config{FetchCooldown: river.FetchCooldownMin, Logger: slog.New(slog.DiscardHandler)})
})

// Offer queues jobs for whichever nodes have room, if the transaction is stored.
func (tx *Tx) Offer(offers []Offer) error {
	client, err := inserter()
	if err != nil || len(offers) == 0 {
		return err
	}
	jobs := make([]river.InsertManyParams, len(offers))
	for i, offer := range offers {
		jobs[i].Args = offer
	}
	return tx.withPostgres(func(ctx context.Context, tx pgx.Tx) error {
		_, err := client.InsertManyTx(ctx, tx, jobs)
		return err
	})
}

// Work calls take for up to limit offers at once, and now and then patrolled, until ctx ends. Both must return when it does.
// An offer for which take reports false is made again.
func (s *Seat) Work(ctx context.Context, limit int, take func(context.Context, ConversationID) bool, patrolled func(), log *slog.Logger) error {
	pool, err := pgxpool.NewWithConfig(ctx, s.config.Copy())
	if err != nil {
		return err
	}
	defer pool.Close()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[Offer]) error {
		if !take(ctx, job.Args.Conversation) {
			return river.JobSnooze(declinedRest)
		}
		return nil
	}))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[patrol]) error {
		patrolled()
		// River does not rescue a job that has no timeout, and those of a seat that has ended need none: the work is offered anew.
		_, err := pool.Exec(ctx, `DELETE FROM river_job WHERE state = 'running' AND NOT EXISTS (SELECT FROM (`+locksOf(seatLocks)+`) AS seat
			JOIN pg_stat_activity USING (pid) WHERE seat.id::text = attempted_by[cardinality(attempted_by)] AND backend_start <= attempted_at)`)
		return err
	}))
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: fmt.Sprint(s.node.ID), Logger: slog.New(quietly{log.Handler()}), Workers: workers,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: min(limit, river.QueueNumWorkersMax)}},
		PeriodicJobs:  []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(patrolEvery), func() (river.JobArgs, *river.InsertOpts) { return patrol{}, nil }, nil)},
		FetchCooldown: river.FetchCooldownMin, JobTimeout: -1,
		CompletedJobRetentionPeriod: time.Minute, DiscardedJobRetentionPeriod: time.Hour,
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("start River: %w", err)
	}
	<-client.Stopped()
	return nil
}

// quietly turns River's records into debug ones. What they say of an outage, the store says once.
type quietly struct{ slog.Handler }

func (q quietly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && q.Handler.Enabled(ctx, slog.LevelDebug)
}

func (q quietly) Handle(ctx context.Context, record slog.Record) error {
	record.Level = slog.LevelDebug
	return q.Handler.Handle(ctx, record)
}
