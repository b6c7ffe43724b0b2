package store

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "write the fixture of the current format; that of a released one is never written again")

func column(t testing.TB, r Reader, query string, args ...any) []string {
	t.Helper()
	values, err := rows[string](r, query, args...)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// tablesOf returns them in the order of their creation, and so each after those that it refers to.
func tablesOf(t *testing.T, r Reader) []string {
	return column(t, r, `SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence', rowid`)
}

// schemaOf leaves out what SQLite makes by itself.
func schemaOf(t *testing.T, r Reader) []string {
	return column(t, r, `SELECT sql || ';' FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY type DESC, name`)
}

// insertsOf returns the statements that would put the rows of a table, with the columns that it has in shape, back.
func insertsOf(t *testing.T, r, shape Reader, table string) []string {
	values := column(t, shape, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?)`, table)
	return column(t, r, fmt.Sprintf(`SELECT 'INSERT INTO %s VALUES (' || %s || ');' FROM %[1]s ORDER BY 1`, table, strings.Join(values, ` || ', ' || `)))
}

// tellStory stores, as a gateway would, a finished turn, one that waits for an approval, a file to send, a job and a memory.
func tellStory(t *testing.T, s *Store) {
	write(t, s, func(tx *Tx) error {
		tx.Now = Instant(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC).UnixMilli())
		chat, err := tx.EnsureChat("telegram", "1", true)
		if err != nil {
			return err
		}
		c := &Conversation{Chat: *chat, Agent: DefaultAgent, Context: Context{WorkDir: "/data/workspaces/main/telegram-1/notes"}}
		if err := tx.AddConversation(c); err != nil {
			return err
		}
		done := &Task{ConversationID: c.ID, Requester: "telegram:1", Input: Message{Text: "你好"}, State: TaskCompleted, Position: 1, EndedAt: tx.Now}
		open := &Task{ConversationID: c.ID, Requester: "telegram:1", Input: Message{Text: "It's time"}, State: TaskWaitingApproval, Lease: 1, PauseID: 1}
		job := &Job{Chat: *chat, Creator: "telegram:1", Name: "plants", Message: "Water them", Every: time.Hour, State: JobActive, NextAt: tx.Now}
		if err := errors.Join(tx.AddTask(done), tx.AddTask(open), tx.AddJob(job)); err != nil {
			return err
		}
		_, err = tx.AddFiring(&Firing{JobID: job.ID, DueAt: tx.Now, Status: FiringSucceeded})
		return errors.Join(err,
			tx.AddSteps(done.ID, 0, []Step{{Role: RoleUser, Text: "你好"}, {Role: RoleAssistant, Text: "Hello,\nfriend."}}),
			tx.AddSteps(open.ID, 0, []Step{{Role: RoleAssistant, Detail: StepDetail{Calls: []Call{{ID: "c", Name: "run_command", Arguments: `{"command":"date"}`}}}}}),
			tx.AddPause(&Pause{TaskID: open.ID, ConversationID: c.ID, Requester: "telegram:1", Kind: PauseApproval, State: PausePending, Subject: "date"}),
			tx.AddOutbound(&Outbound{Chat: *chat, Kind: OutboundFile, File: &File{Name: "a.txt", Path: "/data/spool/A"}}),
			tx.AddUsage(Spender{Task: done, Conversation: c.ID, Chat: chat.ID}, []Usage{{Model: "m", InputTokens: 70, OutputTokens: 7}}),
			tx.AddEntry(scopeOf("telegram:1"), &Entry{Type: Fact, Content: "The fern likes shade"}))
	})
}

func checkStory(t *testing.T, s *Store) {
	t.Helper()
	turns, turnsErr := s.Turns(1, 0, 1)
	steps, stepsErr := s.Steps(2)
	pause, pauseErr := s.Pause(1)
	unsent, unsentErr := s.UnsentFiles()
	job, jobErr := s.NextJob([]string{"telegram"})
	if err := errors.Join(turnsErr, stepsErr, pauseErr, unsentErr, jobErr); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%q", []any{
		turns[0].Task.Input.Text, turns[0].Steps[1].Text, OpenCalls(steps)[0].Name, pause.State, unsent[0].File.Name, job.Every.String(),
		search(t, s, scopeOf("telegram:1"), Query{Words: "fern", Limit: 5}),
	})
	if want := `["你好" "Hello,\nfriend." "run_command" "pending" "a.txt" "1h0m0s" ["The fern likes shade"]]`; got != want {
		t.Errorf("the store tells %s\nwant %s", got, want)
	}
}

// writeFixture gives each table that the story leaves empty a row of ones, which also satisfies its references.
func writeFixture(t *testing.T, path string) {
	s := openFile(t, t.TempDir())
	tellStory(t, s)
	dump := schemaOf(t, s.Reader)
	for _, table := range tablesOf(t, s.Reader) {
		if len(insertsOf(t, s.Reader, s.Reader, table)) == 0 {
			ones := column(t, s.Reader, `SELECT iif("notnull" OR pk, '1', 'NULL') FROM pragma_table_info(?)`, table)
			write(t, s, func(tx *Tx) error {
				return tx.exec(fmt.Sprintf(`INSERT INTO %s VALUES (%s)`, table, strings.Join(ones, ", ")))
			})
		}
		if table == "sqlite_sequence" {
			dump = append(dump, "DELETE FROM sqlite_sequence;")
		}
		dump = append(dump, insertsOf(t, s.Reader, s.Reader, table)...)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Join(dump, "\n")+"\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// load returns a data directory that holds a fixture, as the release which wrote that left it.
func load(t *testing.T, fixture string) string {
	dir := holding(t, "")
	dump, err := os.ReadFile(fixture)
	if err == nil {
		err = onFile(filepath.Join(dir, FileName), func(db *sql.DB) error {
			_, err := db.Exec("BEGIN;" + string(dump) + "COMMIT;")
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	fresh := openFile(t, t.TempDir())
	current := filepath.Join("testdata", "formats", column(t, fresh.Reader, `SELECT printf('%05d.sql', max(version_id)) FROM goose_db_version`)[0])
	if *update {
		writeFixture(t, current)
	}
	if _, err := os.Stat(current); errors.Is(err, fs.ErrNotExist) {
		t.Errorf("there is no %s: run go test ./store -run EveryStoredFormat -update", current)
	}
	fixtures, _ := filepath.Glob(filepath.Join(filepath.Dir(current), "*.sql")) // the pattern is valid
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			old, upgraded := &Store{}, openFile(t, load(t, fixture))
			defer old.Close()
			if _, err := old.openReaders(filepath.Join(load(t, fixture), FileName)); err != nil {
				t.Fatal(err)
			}
			for _, table := range tablesOf(t, old.Reader) {
				had, has := insertsOf(t, old.Reader, old.Reader, table), insertsOf(t, upgraded.Reader, old.Reader, table)
				if lost := slices.DeleteFunc(slices.Clone(had), func(row string) bool { return slices.Contains(has, row) }); len(had) == 0 || len(lost) > 0 {
					t.Errorf("of %d rows in %s, these are lost or changed: %q", len(had), table, lost)
				}
			}
			if got, want := schemaOf(t, upgraded.Reader), schemaOf(t, fresh.Reader); !slices.Equal(got, want) {
				t.Error("its schema is not that of a new database: a migration has been edited. If that was never released, use -update")
			}
			if broken := column(t, upgraded.Reader, `SELECT "table" FROM pragma_foreign_key_check`); len(broken) > 0 {
				t.Errorf("rows of %q refer to nothing", broken)
			}
			checkStory(t, upgraded)
			write(t, upgraded, addChat("new"))
		})
	}
}
