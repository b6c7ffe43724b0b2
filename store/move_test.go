package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

// awkward is text that PostgreSQL does not take as it is.
const awkward = "nul\x00 bad\xff\xc3 own\U0010FE00\U0010FE41 \\u0000 数据"

// populate stores a little of most things, with text wherever it can go. The first row of each table has the id 1.
func populate(t testing.TB, s *Store, text string) {
	t.Helper()
	write(t, s, func(tx *Tx) error {
		chat, err := tx.EnsureChat("1", "1", true)
		if err != nil {
			return err
		}
		c := &Conversation{Chat: *chat, Thread: "1", Context: Context{WorkDir: text}}
		task := &Task{ConversationID: 1, Requester: "1:1", RequesterName: text, State: TaskCompleted, Position: 1, Spent: 1 << 40,
			Input: Message{ID: "7", Text: text, Quote: &Quote{Text: "quoted"}, Attachments: []Attachment{{Name: text}}}}
		steps := []Step{{Role: RoleTool, Text: text}, {Role: RoleAssistant, Detail: StepDetail{Opaque: []byte(`"\ud83d"`), Calls: []Call{{Name: "call", Arguments: "needle" + text}}}}}
		m := &Manifest{ConversationID: 1, Key: "1", Label: text}
		err = errors.Join(tx.AddConversation(c), tx.AddTask(task), tx.AddSteps(1, 0, steps), tx.AddReference(task, 0, Reference{Content: text}),
			tx.AddOutbound(&Outbound{Chat: *chat, TaskID: 1, Text: text, File: &File{Name: text}}),
			tx.AddPause(&Pause{TaskID: 1, ConversationID: 1, State: PausePending, Prompt: text}),
			tx.AddJob(&Job{Chat: *chat, Creator: "1:1", State: JobActive, Message: text}), tx.PutManifest(m),
			tx.SetNotes("1", map[string]string{"key" + text: text}), tx.AddCitations(1, []string{"example.com", text}),
			tx.AddUsage(Spender{Task: task, Conversation: 1, Chat: 1, Member: true}, []Usage{{InputTokens: 5, Recipe: &Recipe{System: text}}}))
		_, itemsErr := tx.AddItems(m, []Item{{ID: "1", Title: text}})
		for _, content := range []string{"found " + text, "unembeddable", "deleted"} {
			err = errors.Join(err, tx.AddEntry(scopeOf("1:1"), &Entry{Type: Fact, Content: content}))
		}
		_, deleteErr := tx.DeleteEntry(scopeOf("1:1"), 3)
		return errors.Join(err, itemsErr, deleteErr,
			tx.SaveVectors(scopeOf("1:1"), Space{"1", 1}, []Text{{ID: 1, ShelfID: 1}, {ID: 2, ShelfID: 1}}, [][]float32{{1}, nil}))
	})
}

// everything reads back what populate has stored.
func everything(t *testing.T, s *Store) (all []any) {
	t.Helper()
	add := func(value any, err error) {
		if err != nil {
			t.Error(err)
		}
		all = append(all, value)
	}
	add(s.Conversation(1))
	add(s.Turns(1, 0, 1))
	add(s.Reference(1, 1, 0))
	add(s.Outbound(1))
	add(s.Pause(1))
	add(s.Job(1, 1))
	add(s.Items(1, "", 0, 9))
	add(s.Notes("1", "key"))
	add(s.Calls(1))
	add(s.SpentToday("1:1", 1))
	add(s.Unembedded(scopeOf("1:1"), Space{"1", 1}, 9))
	add(s.Search(scopeOf("1:1"), Query{Collection: Memories, Words: awkward, Model: "1", Vector: []float32{1}, Limit: 9}))
	return all
}

func TestMoveCopiesEverythingOrNothing(t *testing.T) {
	forPostgres(t)
	dir, url := t.TempDir(), postgres.Database(t)
	live := openSQLite(t, dir)
	populate(t, live, awkward)
	before := everything(t, live)
	counts := map[string]int64{}
	count := func(table string, rows int64) { counts[table] = rows }
	if err := Move(t.Context(), dir, url, count); !errors.Is(err, ErrInUse) {
		t.Errorf("beside a gateway: %v", err)
	}

	// A gateway that was killed has left its latest writes in the journal.
	killed, files := t.TempDir(), map[string][]byte{}
	for _, name := range []string{FileName, FileName + "-wal"} {
		files[name], _ = os.ReadFile(filepath.Join(dir, name))
		if err := os.WriteFile(filepath.Join(killed, name), files[name], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	err := Move(ctx, killed, url, func(table string, _ int64) {
		if table == "steps" {
			interrupt()
		}
	})
	if err == nil {
		t.Fatal("the interrupted move has succeeded")
	}
	if err := Move(t.Context(), killed, url, count); err != nil || counts["steps"] != 2 {
		t.Fatal(counts, err)
	}
	for name, content := range files {
		if now, _ := os.ReadFile(filepath.Join(killed, name)); !bytes.Equal(now, content) {
			t.Errorf("%s has changed", name)
		}
	}
	if err := Move(t.Context(), killed, url, count); err == nil || !strings.Contains(err.Error(), "in use already") {
		t.Errorf("a second move: %v", err)
	}

	moved := openAt(t, url)
	for i, after := range everything(t, moved) {
		if !reflect.DeepEqual(before[i], after) {
			t.Errorf("%+v has become %+v", before[i], after)
		}
	}
	entry, task := &Entry{Type: Fact}, &Task{ConversationID: 1}
	write(t, moved, func(tx *Tx) error { return errors.Join(tx.AddEntry(scopeOf("1:1"), entry), tx.AddTask(task)) })
	if entry.ID != 4 || task.ID != 2 {
		t.Errorf("the next entry is %d, and the next task %d", entry.ID, task.ID)
	}
	if moved.Write(func(tx *Tx) error { return tx.AddTask(&Task{ConversationID: 9}) }) == nil {
		t.Error("the foreign keys are gone")
	}
}

func TestMoveNoticesACopyThatDiffers(t *testing.T) {
	forPostgres(t)
	dir, url := t.TempDir(), postgres.Database(t)
	source, target := openSQLite(t, dir), openAt(t, url)
	populate(t, source, "text")
	source.Close()
	write(t, target, func(tx *Tx) error {
		return tx.exec(`CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.text = upper(NEW.text); RETURN NEW; END';
			CREATE TRIGGER spoil BEFORE INSERT ON steps FOR EACH ROW EXECUTE FUNCTION spoil()`)
	})
	if err := Move(t.Context(), dir, url, func(string, int64) {}); err == nil || !strings.Contains(err.Error(), "steps: its copy differs") {
		t.Errorf("got %v", err)
	}
	wantRows(t, target, `SELECT count(*) FROM chats`, "0")
}

func TestAMovedDatabaseIsShelvedWholeAndSweptInTime(t *testing.T) {
	forPostgres(t)
	live, dir := t.TempDir(), t.TempDir()
	populate(t, openSQLite(t, live), "1")
	if err := os.CopyFS(dir, os.DirFS(live)); err != nil { // as a kill leaves it, with its rows in the journal
		t.Fatal(err)
	}
	s := openAt(t, postgres.Database(t))
	if err := s.Adopt(dir); err == nil || !strings.Contains(err.Error(), "db move") {
		t.Errorf("before the move: %v", err)
	}
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(live))); err != nil { // reading it has emptied the journal
		t.Fatal(err)
	}
	shelved, err := Shelve(dir)
	if err = errors.Join(err, s.Adopt(dir), s.Sweep(t.Context())); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, FileName+"*")); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
	if err := onFile(shelved, func(db *sql.DB) error { return db.QueryRow(`SELECT id FROM chats`).Scan(new(int)) }); err != nil {
		t.Error(err)
	}
	if err := errors.Join(os.Chtimes(shelved, time.Time{}, time.Now().AddDate(0, 0, -31)), s.Sweep(t.Context())); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(shelved); err == nil {
		t.Error("it is still there after 31 days")
	}
}
