package store

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"gorm.io/gorm"
)

func addTask(t *testing.T, s *Store) *Task {
	task := &Task{State: TaskQueued}
	write(t, s, func(tx *Tx) error {
		chat, err := tx.EnsureChat("test", "1", true)
		if err != nil {
			return err
		}
		conversation := &Conversation{Chat: *chat}
		if err := tx.AddConversation(conversation); err != nil {
			return err
		}
		task.ConversationID = conversation.ID
		return tx.AddTask(task)
	})
	return task
}

func TestOnlyTheCurrentLeaseCanWrite(t *testing.T) {
	s := open(t, t.TempDir())
	task := addTask(t, s)
	write(t, s, func(tx *Tx) error { return tx.ClaimTask(task, 0) })
	stale := *task
	write(t, s, func(tx *Tx) error { return tx.ClaimTask(task, 0) })
	for _, change := range []func(*Tx, *Task) error{(*Tx).SaveTask, func(tx *Tx, t *Task) error { return tx.ClaimTask(t, 0) }} {
		if err := s.Write(func(tx *Tx) error { return change(tx, new(stale)) }); !errors.Is(err, ErrLeaseLost) {
			t.Errorf("got %v", err)
		}
	}
	write(t, s, func(tx *Tx) error { return tx.SaveTask(task) })
}

func TestFirstAnswerToAPauseWins(t *testing.T) {
	s := open(t, t.TempDir())
	task := addTask(t, s)
	pause := Pause{TaskID: task.ID, ConversationID: task.ConversationID, State: PausePending}
	write(t, s, func(tx *Tx) error { return tx.AddPause(&pause) })
	for i, decision := range []PauseState{PauseRejected, PauseApproved} {
		write(t, s, func(tx *Tx) error {
			pause.State = decision
			moved, err := tx.MovePause(&pause, PausePending)
			if moved != (i == 0) {
				t.Errorf("answer %d moved the pause: %v", i, moved)
			}
			return err
		})
	}
	if stored, _ := s.PauseByCode(pause.Code); stored.State != PauseRejected {
		t.Errorf("the pause is %s", stored.State)
	}
}

func TestNoTwoChatsShareAFolder(t *testing.T) {
	s := open(t, t.TempDir())
	folders := map[string]bool{}
	ensure := func(address string) {
		write(t, s, func(tx *Tx) error {
			chat, err := tx.EnsureChat("test", address, false)
			folder := strings.ToLower(chat.Folder) // as some file systems see it
			if folders[folder] || strings.ContainsAny(folder, `./\`) {
				t.Errorf("%q got the folder %q", address, chat.Folder)
			}
			folders[folder] = true
			return err
		})
	}
	for _, address := range []string{"a/b", `a\b`, "a_b", "A_B", "../x"} {
		ensure(address)
	}
}

// TestQueriesUseIndexes keeps the time of a turn, and of a start, apart from the size of the history.
func TestQueriesUseIndexes(t *testing.T) {
	s := openFile(t, t.TempDir())
	type statement struct {
		sql  string
		vars []any
	}
	var statements []statement
	err := s.db.Callback().Query().After("gorm:query").Register("record", func(db *gorm.DB) {
		statements = append(statements, statement{db.Statement.SQL.String(), db.Statement.Vars})
	})
	if err != nil {
		t.Fatal(err)
	}
	check := func(_ any, err error) {
		if err != nil {
			t.Error(err)
		}
	}
	check(s.FindChat("", ""))
	check(s.Conversation(1))
	check(s.CurrentConversation("", "", ""))
	check(s.OpenTasks(1))
	check(s.AllOpenTasks(1))
	check(s.Backlogs())
	check(s.CrashedTasks(1))
	check(s.HeldTasks())
	check(s.Steps(1))
	check(s.Turns(1, 0, 1))
	check(s.Pause(1))
	check(s.PauseByCode(""))
	check(s.NextToExpire())
	check(s.OpenPrompts(1, "", ""))
	check(s.QuestionsFor(1, "", "", ""))
	check(s.LoadOf("", 1))
	check(s.PendingOf("", 1))
	check(s.BackgroundOf(1))
	check(s.Recaps(1))
	check(s.Reference(1, 1, 1))
	check(s.References(1, 1))
	check(s.ConversationOf(1))
	check(s.Linked(""))
	check(s.Notes("", ""))
	check(s.HostRequests(1, ""))
	check(s.Outbound(1))
	check(s.NextOutbounds(1))
	check(s.ThreadOutbounds(1, ""))
	check(s.OwedChats(""))
	check(s.Prompts(1))
	check(s.UnsentFiles())
	check(s.Thread(""))
	check(s.Threads(ThreadQuery{Before: Thread{ActiveAt: 1}}))
	check(s.Threads(ThreadQuery{Pinned: true, Before: Thread{ActiveAt: 1}}))
	check(s.ThreadConversations(""))
	check(s.EndedTurns(1, 0, 1, 1))
	check(s.Asides(&Conversation{}, 0, 1, 1))
	check(s.TranscriptOf([]TaskID{1}))
	check(s.Parents([]TaskID{1}))
	check(s.ChildrenAfter(1, 0, 1))
	check(s.Inbox(Pause{}, 1))
	check(s.PendingSince(1))
	check(s.Undelivered(OutboundFailed, 1, 1))
	check(s.Stuck(0, Outbound{}, 1))
	check(s.Waits())
	check(s.ModelsOn(""))
	if len(statements) < 20 {
		t.Fatalf("only %d statements were seen", len(statements))
	}
	harmless := regexp.MustCompile(`(queued|own|json_each VIRTUAL.*|CONSTANT ROW|pauses_pending|outbounds_kept)$`)
	for _, st := range statements {
		plan, err := rows[struct{ Detail string }](s.Reader, "EXPLAIN QUERY PLAN "+st.sql, st.vars...)
		check(nil, err)
		for _, step := range plan {
			// "queued" and "own" are short subqueries, json_each a list of ids, pauses_pending is read for its first entry, and outbounds_kept at a start.
			if strings.HasPrefix(step.Detail, "SCAN") && !harmless.MatchString(step.Detail) {
				t.Errorf("%s in:\n%s", step.Detail, st.sql)
			}
		}
	}
}
