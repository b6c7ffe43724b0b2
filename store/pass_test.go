package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

const marker = "zqmarkerqz"

var errCut = errors.New("cut short")

// cutAfter lets so many writes through.
func cutAfter(s *Store, writes int) WriteFunc {
	return func(change func(*Tx) error) error {
		if writes--; writes < 0 {
			return errCut
		}
		return s.Write(change)
	}
}

// converse opens a conversation in a chat.
func converse(t *testing.T, s *Store, channel, address, thread string, direct bool) *Conversation {
	c := &Conversation{Thread: thread}
	write(t, s, func(tx *Tx) error {
		chat, err := tx.EnsureChat(channel, address, direct)
		if err != nil {
			return err
		}
		c.Chat = *chat
		return tx.AddConversation(c)
	})
	return c
}

// addTurn stores a turn that has ended, with its answer and a model call that sent a system prompt.
func addTurn(tx *Tx, c *Conversation, task Task, said, system string) (TaskID, error) {
	c.Turns++
	if task.ConversationID, task.State, task.Position = c.ID, TaskCompleted, c.Turns; task.ParentID != 0 {
		task.Position = ChildPosition
	}
	if err := tx.AddTask(&task); err != nil {
		return 0, err
	}
	return task.ID, errors.Join(tx.AddSteps(task.ID, 0, []Step{{Role: RoleUser, Text: said}}),
		tx.AddOutbound(&Outbound{Chat: c.Chat, Thread: c.Thread, TaskID: task.ID, ReplyTo: "1", Kind: OutboundReply, Text: task.Input.Text}),
		tx.AddUsage(Spender{Task: &task, Conversation: c.ID, Chat: c.ChatID}, []Usage{{Recipe: &Recipe{System: system}}}))
}

func wantNoMarker(t *testing.T, s *Store) {
	t.Helper()
	for table, column := range map[string]string{
		"tasks": "input", "steps": "text", "outbounds": "text", "trace_texts": "body", "entries": "content", "recaps": "text", "erasing": "person",
	} {
		wantRows(t, s, fmt.Sprintf(`SELECT %s FROM %s WHERE instr(%[1]s, '%[3]s') > 0`, column, table, marker), "")
	}
}

// Each attempt gets one write further than the last, and so begins where another was cut short.
func TestErasureThatIsCutShortAfterAnyWriteIsCompletedByTheNext(t *testing.T) {
	const person = "t:" + marker
	for _, holder := range []Holder{AgentHolder, PersonHolder(person)} {
		s := open(t, t.TempDir())
		own, group, other := converse(t, s, "t", "own", "", true), converse(t, s, "t", "group", "", false), converse(t, s, "u", "other", "", true)
		write(t, s, func(tx *Tx) (err error) {
			add := func(c *Conversation, task Task, said, system string) {
				_, failure := addTurn(tx, c, task, said, system)
				err = errors.Join(err, failure)
			}
			for range batchSize {
				add(own, Task{Requester: person, Input: Message{Text: marker}}, marker, marker)
			}
			add(group, Task{Requester: person, Input: Message{ID: "7", Text: marker}}, marker, "")
			add(group, Task{Requester: "t:2", Input: Message{Quote: &Quote{ID: "7", Text: marker}}}, "[In reply to "+marker+"]\nstays", "in the group "+marker)
			add(other, Task{Requester: "u:other"}, "stays too", "remembered "+marker)
			if holder != AgentHolder {
				err = errors.Join(err, tx.exec(`INSERT INTO links VALUES (?, 'circle'), ('u:other', 'circle')`, person))
			}
			own.ClosedAt = tx.Now
			return errors.Join(err, tx.SaveConversation(own), tx.AddRecap(Recap{ConversationID: group.ID, UpTo: 2, Text: marker}),
				tx.AddEntry(ConsoleScope(DefaultAgent, holder, person), &Entry{Type: Fact, Content: marker}))
		})
		request := Task{ConversationID: converse(t, s, "t", "own", "", true).ID, Requester: person}
		write(t, s, func(tx *Tx) error { return tx.AddTask(&request) })

		attempts := 0
		for err := errCut; err != nil; attempts++ {
			footprint, failure := s.FootprintOf(request)
			if err = errors.Join(failure, s.Erase(footprint, cutAfter(s, attempts))); err != nil && !errors.Is(err, errCut) {
				t.Fatal(err)
			}
		}
		if attempts < 5 {
			t.Errorf("it took only %d attempts", attempts)
		}
		wantNoMarker(t, s)
		wantRows(t, s, `SELECT text FROM steps WHERE text = 'stays' UNION ALL SELECT text FROM steps WHERE text = 'stays too'`, "stays, stays too")
		wantRows(t, s, `SELECT count(*) FROM conversations`, "3")
	}
}

func TestDeletedThreadIsOutOfViewAtOnceAndTheNextSweepEmptiesIt(t *testing.T) {
	s := open(t, t.TempDir())
	c := converse(t, s, ConsoleChannel, ConsoleChat, "t", true)
	write(t, s, func(tx *Tx) (err error) {
		var parent TaskID
		for i := 0; i <= batchSize && err == nil; i++ { // one family, larger than a batch
			parent, err = addTurn(tx, c, Task{Requester: ConsolePerson, ParentID: parent, Input: Message{Text: marker}}, "\n"+marker, "")
		}
		return errors.Join(err, tx.AddOutbound(&Outbound{Chat: c.Chat, Thread: "t", Text: marker}),
			tx.AddOutbound(&Outbound{Chat: c.Chat, Thread: "t", Kind: OutboundFile, File: &File{Name: "sent"}}))
	})
	inView := func() []bool {
		traces, tracesErr := s.Traces(TraceFilter{}, 9)
		trace, traceErr := s.TraceOf(2)
		mention, _, mentionErr := s.NextMention(MentionQuery{Words: marker, Before: 2})
		files, filesErr := s.UnsentFiles()
		gone, goneErr := s.BeingDeleted(c.ID)
		if err := errors.Join(tracesErr, traceErr, mentionErr, filesErr, goneErr); err != nil {
			t.Fatal(err)
		}
		return []bool{len(traces) > 0, trace != nil, mention != nil, len(files) > 0, !gone}
	}
	if shown := inView(); slices.Contains(shown, false) {
		t.Fatalf("before the deletion, these show it: %v", shown)
	}
	write(t, s, func(tx *Tx) error {
		_, err := tx.DeleteThread("t", []ConversationID{c.ID})
		return errors.Join(err, tx.AddOutbound(&Outbound{Chat: c.Chat, Thread: "t", Text: "in a new thread of the name"}))
	})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.FinishDeletions(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	names := map[string]any{"conversation": c.ID, "thread": "t", "last": 0}
	if err := s.runPasses(emptying, cutAfter(s, 1), names); !errors.Is(err, errCut) {
		t.Errorf("got %v", err)
	}
	if shown := inView(); slices.Contains(shown, true) {
		t.Errorf("after the deletion, these show it: %v", shown)
	}
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantNoMarker(t, s)
	wantRows(t, s, `SELECT text FROM outbounds WHERE kept UNION ALL SELECT thread FROM deletions`, "in a new thread of the name")
}

// A sweep, an export and each deletion all finish the deletions that have begun.
func TestDeletionThatIsOvertakenLeavesNewRowsAlone(t *testing.T) {
	s := open(t, t.TempDir())
	gone, live := converse(t, s, ConsoleChannel, ConsoleChat, "t", true), converse(t, s, "t", "other", "", true)
	write(t, s, func(tx *Tx) error {
		_, err := tx.DeleteThread("t", []ConversationID{gone.ID})
		return errors.Join(err, tx.PutManifest(&Manifest{ConversationID: gone.ID}))
	})
	overtake := sync.OnceValue(func() error {
		return errors.Join(s.FinishDeletions(t.Context()), s.Write(func(tx *Tx) error { return tx.PutManifest(&Manifest{ConversationID: live.ID, Key: "live"}) }))
	})
	late := func(change func(*Tx) error) error { return errors.Join(overtake(), s.Write(change)) }
	if err := s.runPasses(emptying, late, map[string]any{"conversation": gone.ID, "thread": "t", "last": 0}); err != nil {
		t.Fatal(err)
	}
	wantRows(t, s, `SELECT key FROM manifests`, "live")
}

func TestKeywordFindsWhatJSONEscapes(t *testing.T) {
	s := open(t, t.TempDir())
	const text = "a<b> & \"c\"\\d\t\u2028 100%_! 汉"
	c := converse(t, s, "t", "1", "", true)
	write(t, s, func(tx *Tx) error {
		_, asked := addTurn(tx, c, Task{Input: Message{Text: text}}, "", "")
		id, err := addTurn(tx, c, Task{}, "", "")
		return errors.Join(asked, err, tx.AddSteps(id, 1, []Step{{Role: RoleAssistant, Detail: StepDetail{Calls: []Call{{Arguments: text}}}}}))
	})
	for keyword, want := range map[string]int{text: 2, strings.ToUpper(text): 2, "a<>": 0, "u003c": 0, "100_": 0} {
		if found, err := s.Traces(TraceFilter{Keyword: keyword}, 9); len(found) != want || err != nil {
			t.Errorf("%q finds %d: %v", keyword, len(found), err)
		}
	}
}
