package store

import "sync"

// Spent is how many tokens have been used today, by each that a cap can apply to.
type Spent struct{ Person, Chat, Members, All int }

// A meter mirrors one day's totals in memory, so that checking a cap takes no query. Only SQLite, with its one process, can have one.
type meter struct {
	mu           sync.Mutex
	day          Day
	people       map[PersonID]int
	chats        map[ChatID]int
	members, all int
}

type spending struct {
	Requester PersonID
	ChatID    ChatID
	Member    bool
	Tokens    int
}

// The counters of a day's tokens on PostgreSQL have these names, before the day.
const allTokens, membersTokens = "tokens ", "members' tokens "

// countTokens makes those counters, given their names, from the totals.
const countTokens = `INSERT INTO counters SELECT $1 || day, sum(input_tokens + output_tokens) FROM usage_totals GROUP BY day
	UNION ALL SELECT $2 || day, sum(input_tokens + output_tokens) FROM usage_totals WHERE member GROUP BY day`

func (tx *Tx) spend(day Day, s spending) {
	if !tx.Shared() {
		tx.OnCommit(func() { tx.writer.meter.add(day, s) })
		return
	}
	if tx.count(allTokens+string(day), s.Tokens); s.Member {
		tx.count(membersTokens+string(day), s.Tokens)
	}
}

// SpentToday makes a query on SQLite only when it is first called on a day. It must not be called inside a transaction.
func (s *Store) SpentToday(person PersonID, chat ChatID) (spent Spent, _ error) {
	if s.Shared() {
		const total, counter = `(SELECT coalesce(sum(input_tokens + output_tokens), 0) FROM usage_totals WHERE day = ? AND `, `coalesce((SELECT value FROM counters WHERE name = ?), 0)`
		day := string(Now().Day())
		err := s.db.Raw(`SELECT `+total+`requester = ?), `+total+`chat_id = ?), `+counter+`, `+counter,
			day, person, day, chat, membersTokens+day, allTokens+day).Row().Scan(&spent.Person, &spent.Chat, &spent.Members, &spent.All)
		return spent, err
	}
	m := &s.writer.meter
	for {
		if spent, current := m.read(Now().Day(), person, chat); current {
			return spent, nil
		}
		// As a write, the query has its place among the commits, and so each is counted once.
		err := s.Write(func(tx *Tx) error {
			sofar, err := rows[spending](tx.Reader, `SELECT requester, chat_id, member, input_tokens + output_tokens AS tokens FROM usage_totals WHERE day = ?`, tx.Now.Day())
			tx.OnCommit(func() { m.begin(tx.Now.Day(), sofar) })
			return err
		})
		if err != nil {
			return Spent{}, err
		}
	}
}

func (m *meter) read(day Day, person PersonID, chat ChatID) (_ Spent, current bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Spent{m.people[person], m.chats[chat], m.members, m.all}, m.day == day
}

func (m *meter) begin(day Day, sofar []spending) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.day, m.people, m.chats, m.members, m.all = day, map[PersonID]int{}, map[ChatID]int{}, 0, 0
	for _, s := range sofar {
		m.count(s)
	}
}

func (m *meter) add(day Day, s spending) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if day == m.day {
		m.count(s)
	}
}

func (m *meter) count(s spending) {
	m.people[s.Requester] += s.Tokens
	m.chats[s.ChatID] += s.Tokens
	if m.all += s.Tokens; s.Member {
		m.members += s.Tokens
	}
}
