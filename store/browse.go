package store

import "sort"

// These methods reach across chats. They serve the console's pages of records, and no turn.

// Label names a chat as people type it: channel:id.
func (c Chat) Label() string { return c.Channel + ":" + c.Address }

// ChatsByID returns those of some chats that exist.
func (r Reader) ChatsByID(ids ...ChatID) (map[ChatID]Chat, error) {
	found, err := rows[Chat](r, `SELECT * FROM chats WHERE id `+among, list(ids))
	chats := make(map[ChatID]Chat, len(found))
	for _, chat := range found {
		chats[chat.ID] = chat
	}
	return chats, err
}

// A Speaker is a person in a chat.
type Speaker struct {
	Person     PersonID
	Name, Chat string
	Direct     bool
}

// Speakers are suggestions for a field.
type Speakers []Speaker

// People returns their names, by id.
func (all Speakers) People() map[PersonID]string {
	people := map[PersonID]string{}
	for _, s := range all {
		people[s.Person] = s.Name
	}
	return people
}

// Chats returns their chats, each direct one with its person's name.
func (all Speakers) Chats() map[string]string {
	chats := map[string]string{}
	for _, s := range all {
		if !s.Direct {
			s.Name = ""
		}
		chats[s.Chat] = s.Name
	}
	return chats
}

// RecentSpeakers returns some of the requesters of the latest tasks, each once for each chat.
func (r Reader) RecentSpeakers() (Speakers, error) {
	return rows[Speaker](r, `SELECT t.requester AS person, max(t.requester_name) AS name, chats.channel || ':' || chats.address AS chat, chats.direct
		FROM (SELECT id, requester, requester_name, conversation_id FROM tasks ORDER BY id DESC LIMIT 300) AS t CROSS JOIN conversations c CROSS JOIN chats
		WHERE c.id = t.conversation_id AND chats.id = c.chat_id AND t.requester <> '' GROUP BY t.requester, chats.id ORDER BY max(t.id) DESC LIMIT 50`)
}

// BeganAt returns when a task, or else the next after it, was created, or zero.
func (r Reader) BeganAt(id TaskID) (Instant, error) {
	found, err := rows[Instant](r, `SELECT created_at FROM tasks WHERE id >= ? ORDER BY id LIMIT 1`, id)
	if len(found) == 0 {
		return 0, err
	}
	return found[0], err
}

// FirstTaskSince returns the id from which tasks were created at some time or later, which may be one past the last.
// It bisects, since ids rise with time and no index holds that.
func (r Reader) FirstTaskSince(at Instant) (TaskID, error) {
	newest, err := first(rows[*Task](r, `SELECT id, created_at FROM tasks ORDER BY id DESC LIMIT 1`))
	switch {
	case newest == nil:
		return 1, err
	case newest.CreatedAt < at:
		return newest.ID + 1, nil
	}
	before := sort.Search(int(newest.ID), func(i int) bool {
		var began Instant
		if err == nil {
			began, err = r.BeganAt(TaskID(i + 1))
		}
		return began >= at
	})
	return TaskID(before + 1), err
}

// FirstUsageDay returns the first day on which a model was called, or "".
func (r Reader) FirstUsageDay() (Day, error) {
	days, err := rows[Day](r, `SELECT day FROM usage_totals ORDER BY day LIMIT 1`)
	if len(days) == 0 {
		return "", err
	}
	return days[0], err
}

// AddConsoleUsage records calls that a page of the console has made, outside any task.
func (tx *Tx) AddConsoleUsage(calls []Usage) error {
	chat, err := tx.EnsureChat(ConsoleChannel, ConsoleChat, true)
	for i := 0; err == nil && i < len(calls); i++ {
		err = tx.addToTotals(Spender{Task: &Task{Requester: ConsolePerson}, Chat: chat.ID}, calls[i])
	}
	return err
}

// A Keeper is a holder with the id of its person or chat, as people type that.
type Keeper struct {
	Holder Holder
	Label  string
}

// Keepers returns a page of the people and groups that keep some of a collection under an agent, and whose id or name holds some words.
func (r Reader) Keepers(agent string, c Collection, words string, after Holder, most int) ([]Keeper, error) {
	const label = `CASE WHEN substr(holder, 1, 5) = 'chat:' THEN coalesce((SELECT channel || ':' || address FROM chats WHERE id = CAST(substr(holder, 6) AS BIGINT)), '')
		ELSE substr(holder, 8) END`
	var w conditions
	if words != "" {
		where(&w, `(`+label+` LIKE ? ESCAPE '!' OR substr(holder, 8) IN (SELECT id FROM people WHERE name LIKE ? ESCAPE '!'))`, containing(words))
	}
	return rows[Keeper](r, `SELECT holder, `+label+` AS label FROM shelves WHERE holder > ? AND agent = ? AND collection = ? AND texts > 0`+w.sql+`
		GROUP BY holder ORDER BY holder LIMIT ?`, append(append([]any{max(after, AgentHolder), agent, c}, w.args...), most)...)
}

// EntriesAfter returns the page of [Reader.Entries] that follows an entry, of which only UpdatedAt and ID are read.
func (r Reader) EntriesAfter(s Scope, c Collection, last Entry, most int) ([]*Entry, error) {
	return r.entries(s, c, `(e.updated_at, e.id) < (?, ?)`+newestFirst, last.UpdatedAt, last.ID, most, 0)
}

// Passages returns a page of those of a document that a scope has given out.
func (r Reader) Passages(document *Entry, most, skip int) ([]Passage, error) {
	return rows[Passage](r, `SELECT place, body FROM texts WHERE entry_id = ? ORDER BY id LIMIT ? OFFSET ?`, document.ID, most, skip)
}

// NewestExperiencesOf is [Reader.NewestExperiences] for a page of one agent's chats, from some chat on.
func (r Reader) NewestExperiencesOf(agent string, from ChatID, most int) ([]*Experience, error) {
	return rows[*Experience](r, `SELECT * FROM experiences WHERE id IN (SELECT max(e.id) FROM experiences e INDEXED BY experiences_in CROSS JOIN conversations c
		WHERE c.id = e.conversation_id AND e.chat_id >= ? AND e.agent = ? AND e.state IN ('pending', 'accepted')
		GROUP BY e.chat_id ORDER BY e.chat_id LIMIT ?) ORDER BY chat_id`, from, agent, most)
}

// A JobFilter chooses jobs. A field that is zero leaves none out.
type JobFilter struct {
	State JobState
	// Words are looked for in the job's name, its creator and its chat.
	Words string
	// Before is the last job of the page before.
	Before JobID
}

// jobsSearched is how many jobs one page looks through, since its filter has no index.
const jobsSearched = 2000

// AllJobs returns a page of the jobs of all chats, the newest first, and the Before of the
// following page, or zero. A page may be short or empty, and yet not the last.
func (r Reader) AllJobs(f JobFilter, most int) (_ []*Job, next JobID, _ error) {
	var w conditions
	where(&w, `j.id < ?`, f.Before)
	beyond, err := first(rows[*Job](r, `SELECT id FROM jobs j WHERE TRUE`+w.sql+` ORDER BY id DESC LIMIT 1 OFFSET ?`, append(w.args, jobsSearched)...))
	if err != nil {
		return nil, 0, err
	}
	if beyond != nil {
		next = beyond.ID + 1
	}
	where(&w, `j.id >= ?`, next)
	where(&w, `j.state = ?`, f.State)
	if f.Words != "" {
		where(&w, `j.name || ' ' || j.creator_name || ' ' || j.creator || ' ' || chats.channel || ':' || chats.address LIKE ? ESCAPE '!'`, containing(f.Words))
	}
	jobs, err := withChats[Job](r, selectJob+`WHERE TRUE`+w.sql+` ORDER BY j.id DESC LIMIT ?`, append(w.args, most)...)
	if len(jobs) == most && most > 0 {
		next = jobs[most-1].ID
	}
	return jobs, next, err
}

// AnyJob returns a job of any chat, or nil.
func (r Reader) AnyJob(id JobID) (*Job, error) {
	return first(withChats[Job](r, selectJob+`WHERE j.id = ?`, id))
}
