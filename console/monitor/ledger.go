package monitor

import (
	"maps"
	"sync"
	"time"

	"github.com/clawgate/clawgate/store"
)

const (
	// countingTime is how long one request goes on reading days that the ledger lacks.
	countingTime = 15 * time.Millisecond
	// chatLifetime is that of one chat's totals, which an erasure or a move can change.
	chatLifetime = time.Minute
)

// A ledger keeps the totals of days that are over, by agent and model. The store has a row for each
// person of each day, which is too many to add up for every page. Those of all chats together never change.
type ledger struct {
	store *store.Store
	mu    sync.Mutex
	// books has all chats together under zero.
	books map[store.ChatID]book
}

type book struct {
	opened time.Time
	days   map[store.Day][]store.UsageTotal
}

func (l *ledger) daysOf(chat store.ChatID) map[store.Day][]store.UsageTotal {
	maps.DeleteFunc(l.books, func(chat store.ChatID, b book) bool { return chat != 0 && time.Since(b.opened) > chatLifetime })
	if _, kept := l.books[chat]; !kept {
		l.books[chat] = book{time.Now(), map[store.Day][]store.UsageTotal{}}
	}
	return l.books[chat].days
}

// totals returns those of a filter with both its days, by day and model at least. If it has not read all
// days in time, it returns only the one that it has reached, and the next call goes on from there.
func (l *ledger) totals(f store.UsageFilter) (totals []store.UsageTotal, reached store.Day, _ error) {
	if f.Person != "" { // who has few rows
		totals, err := l.store.UsageTotals(f, store.ByDay, store.ByModel)
		return totals, "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	began, now, closed := time.Now(), store.Now(), l.daysOf(f.Chat)
	open := now.Add(-time.Hour).Day() // another node's clock may be behind
	progressed := false
	for day := f.From; day <= min(f.To, now.Add(time.Hour).Day()); day = after(day, 1) {
		all, known := closed[day]
		if !known {
			if progressed && time.Since(began) > countingTime {
				return nil, day, nil
			}
			var err error
			if all, err = l.store.UsageTotals(store.UsageFilter{From: day, To: day, Chat: f.Chat}, store.ByDay, store.ByModel, store.ByAgent); err != nil {
				return nil, "", err
			}
			if day < open {
				closed[day], progressed = all, true
			}
		}
		for _, total := range all {
			if f.Agent == "" || total.Agent == f.Agent {
				totals = append(totals, total)
			}
		}
	}
	return totals, "", nil
}

// dateOf takes a day that is valid.
func dateOf(day store.Day) time.Time {
	date, _ := time.Parse(time.DateOnly, string(day))
	return date
}

func after(day store.Day, days int) store.Day {
	return store.Day(dateOf(day).AddDate(0, 0, days).Format(time.DateOnly))
}

func daysBetween(from, to store.Day) int {
	return int((dateOf(to).Unix() - dateOf(from).Unix()) / (24 * 60 * 60))
}
