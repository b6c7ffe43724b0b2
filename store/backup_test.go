package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
)

// inFirstFormat returns a data directory whose database has had only the first migration, and holds a note.
func inFirstFormat(t *testing.T) string {
	dir := holding(t, "")
	err := onFile(filepath.Join(dir, FileName), func(db *sql.DB) error {
		files, _ := fs.Sub(migrations, "migrations")
		provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
		if err == nil {
			_, err = provider.UpTo(t.Context(), 1)
		}
		if err == nil {
			_, err = db.Exec(`INSERT INTO notes VALUES ('test', 'key', 'kept')`)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func formatOf(path string) (format string, _ error) {
	err := onFile(path, func(db *sql.DB) error {
		return db.QueryRow(`SELECT max(version_id) || ' ' || (SELECT value FROM notes) FROM goose_db_version`).Scan(&format)
	})
	return format, err
}

func TestAnUpgradeFirstCopiesTheDatabaseAndFewCopiesStay(t *testing.T) {
	dir := inFirstFormat(t)
	folder := filepath.Join(dir, BackupFolder)
	age := func(name string, days int) {
		path, then := filepath.Join(folder, name), time.Now().AddDate(0, 0, -days)
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(path, nil, 0o600), os.Chtimes(path, then, then)); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(want ...string) {
		t.Helper()
		if got, _ := fs.Glob(os.DirFS(folder), "*"); !slices.Equal(got, want) {
			t.Errorf("the folder holds %q, want %q", got, want)
		}
	}
	for name, days := range map[string]int{"format-7.db": 1, "format-8.db": 2, "format-9.db": 3, "format-9.db.mine": 99} {
		age(name, days)
	}
	s := openFile(t, dir)
	expect("format-1.db", "format-7.db", "format-8.db", "format-9.db.mine")
	copied := filepath.Join(folder, "format-1.db")
	format, err := formatOf(copied)
	if info, _ := os.Stat(copied); format != "1 kept" || info.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
		t.Errorf("the copy has the format and note %q (%v), and the mode %v", format, err, info.Mode())
	}
	age("format-7.db", 31)
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect("format-1.db", "format-8.db", "format-9.db.mine")
}

func TestNoUpgradeIsMadeWithoutItsCopy(t *testing.T) {
	dir := inFirstFormat(t)
	if err := os.WriteFile(filepath.Join(dir, BackupFolder), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Open(dir, quiet)
	if format, _ := formatOf(filepath.Join(dir, FileName)); err == nil || format != "1 kept" {
		t.Errorf("%v, leaving %q", err, format)
	}
}

func TestPathsMoveButWhatWasWrittenStays(t *testing.T) {
	const from, to = `C:\data & "more"\workspaces`, "/srv/new/workspaces"
	s := openFile(t, t.TempDir())
	task, old := addTask(t, s), from+`\notes`
	marks := Marks{WorkDir: old, Contract: &Contract{Checks: []Check{{Target: old}, {Target: from + "2"}}}}
	call := Call{Arguments: fmt.Sprintf(`{"command": %q}`, "rm -r "+old)}
	child := &Task{ConversationID: task.ConversationID, State: TaskQueued, ParentID: task.ID, Brief: &Brief{Marks: marks}}
	m := &Manifest{ConversationID: task.ConversationID, WorkDir: old, InputDir: old, ArtifactPath: old, FinalPath: old, Plan: &ManifestPlan{ItemPath: old}}
	write(t, s, func(tx *Tx) error {
		err := errors.Join(tx.AddTask(child), tx.PutManifest(m), tx.exec(`UPDATE conversations SET work_dir = ?`, old),
			tx.AddOutbound(&Outbound{Chat: Chat{ID: 1}, File: &File{Path: old}}),
			tx.AddSteps(task.ID, 0, []Step{{Text: old}, {Detail: StepDetail{Marks: marks, Calls: []Call{call}}}}))
		_, itemsErr := tx.AddItems(m, []Item{{ID: "a", Path: old}, {ID: "b", Path: "relative"}})
		return errors.Join(err, itemsErr, tx.exec(`UPDATE manifest_items SET artifact = path`), tx.MovePaths([]string{from}, func(path string) string {
			if path == old {
				return to + "/notes"
			}
			return path
		}))
	})
	var all string
	for _, table := range tablesOf(t, s.Reader) {
		all += strings.Join(insertsOf(t, s.Reader, s.Reader, table), "\n")
	}
	steps, err := s.Steps(task.ID)
	if moved, stayed := strings.Count(all, to), strings.Count(all, `\notes`); err != nil || moved != 13 || stayed != 2 || steps[0].Text != old || steps[1].Detail.Calls[0].Arguments != call.Arguments {
		t.Errorf("%d moved and %d stayed (%v) in\n%s", moved, stayed, err, all)
	}
}

func TestGaugesShowTheOldestWaitAndADaysTokens(t *testing.T) {
	s := open(t, t.TempDir())
	if waits, err := s.Waits(); err != nil || *waits != (Waits{}) {
		t.Errorf("with no work: %+v, %v", waits, err)
	}
	tellStory(t, s)
	queued := addTask(t, s)
	pause, _ := s.Pause(1)
	waits, err := s.Waits()
	models, modelsErr := s.ModelsOn(pause.CreatedAt.Day())
	if errors.Join(err, modelsErr) != nil || *waits != (Waits{queued.CreatedAt, pause.CreatedAt, pause.CreatedAt}) ||
		!slices.Equal(models, []ModelDay{{Model: "m", Calls: 1, InputTokens: 70, OutputTokens: 7}}) {
		t.Errorf("%+v, %+v: %v, %v", waits, models, err, modelsErr)
	}
}
