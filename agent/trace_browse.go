package agent

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/clawgate/clawgate/store"
)

// These methods read a part of what [Traces.List] and [Traces.Get] do, in a time that suits a page.

const (
	// searchTime is how long one page of a search goes on looking.
	searchTime = 15 * time.Millisecond
	// clockSlack is how far clocks may have been set back, so that a later task seems to have begun earlier.
	clockSlack = time.Hour
)

// TraceStates returns the states that a trace can have.
func TraceStates() []store.TaskState {
	return []store.TaskState{
		store.TaskCompleted, store.TaskFailed, store.TaskCancelled, store.TaskQueued, store.TaskRunning,
		store.TaskWaitingInput, store.TaskWaitingApproval, store.TaskWaitingChildren,
	}
}

// A TracePage is a part of a search.
type TracePage struct {
	Traces []TraceSummary
	// Next is the Before of the following page, or zero if nothing is left to look at.
	Next store.TaskID
	// Reached is when the oldest task that was looked at began.
	Reached store.Instant
}

// Search is [Traces.List] with a bound on its time, since most filters have no index. So a page may be short or empty, and yet not the last.
func (t Traces) Search(f store.TraceFilter, most int) (page TracePage, _ error) {
	began := time.Now()
	first, end, err := t.idsIn(f)
	if err != nil {
		return page, err
	}
	for stride := store.TaskID(4 * most); end > first && len(page.Traces) < most && (f.First == 0 || time.Since(began) < searchTime); {
		round := time.Now()
		f.First, f.Before = max(first, end-stride), end
		found, err := t.List(f, most-len(page.Traces))
		if err != nil {
			return page, err
		}
		if page.Traces, end = append(page.Traces, found...), f.First; len(page.Traces) == most {
			end = page.Traces[most-1].ID
		}
		if time.Since(round) < searchTime/8 {
			stride *= 2
		}
	}
	if end > first {
		page.Next = end
		page.Reached, err = t.Store.BeganAt(end)
	}
	return page, err
}

// idsIn returns the range of ids, without its end, that a filter's page and times leave.
func (t Traces) idsIn(f store.TraceFilter) (first, end store.TaskID, err error) {
	first, until := 1, store.Instant(math.MaxInt64)
	if f.Until != 0 {
		until = f.Until.Add(clockSlack)
	}
	if end, err = t.Store.FirstTaskSince(until); err == nil && f.Since != 0 {
		first, err = t.Store.FirstTaskSince(f.Since.Add(-clockSlack))
	}
	return first, min(end, cmp.Or(f.Before, end)), err
}

// Outline returns a trace whose calls lack their messages, or nil.
func (t Traces) Outline(id store.TaskID) (*Trace, error) {
	return t.get(id, func(turn store.Turn, usage []store.Usage) ([]ModelCall, error) {
		bare := slices.Clone(usage)
		for i := range bare {
			bare[i].Recipe = nil
		}
		return t.modelCalls(turn, bare)
	})
}

// Call returns one of a task's calls in full, counted from 1, or nil.
func (t Traces) Call(id store.TaskID, n int) (*ModelCall, error) {
	trace, err := t.get(id, func(turn store.Turn, usage []store.Usage) ([]ModelCall, error) {
		if n < 1 || n > len(usage) {
			return nil, nil
		}
		last := n // a call that was tried again has its request from the last attempt
		for last < len(usage) && usage[last-1].Recipe != nil && usage[last-1].Recipe.Retried {
			last++
		}
		return t.modelCalls(turn, usage[n-1:last])
	})
	if err != nil || trace == nil || len(trace.Calls) == 0 {
		return nil, err
	}
	return &trace.Calls[0], nil
}
