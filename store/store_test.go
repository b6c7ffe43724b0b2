package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func write(t testing.TB, s *Store, change func(*Tx) error) {
	t.Helper()
	if err := s.Write(change); err != nil {
		t.Fatal(err)
	}
}

func addChat(address string) func(*Tx) error {
	return func(tx *Tx) error {
		_, err := tx.EnsureChat("test", address, true)
		return err
	}
}

func TestWritesAreSyncedAndOutliveTheStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder? #1 100% 数据")
	s := openFile(t, dir)
	write(t, s, func(tx *Tx) error {
		settings, err := rows[string](tx.Reader, `SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous`)
		if err != nil || settings[0] != "wal2" { // 2 is FULL
			t.Errorf("the writer runs with %q, %v", settings, err)
		}
		return addChat("1")(tx)
	})
	for _, name := range []string{FileName, FileName + "-wal"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}
	if totals, err := Inspect(dir); err != nil || totals.Chats != 1 {
		t.Errorf("beside the writer, Inspect gives %+v, %v", totals, err)
	}
	s.Close()
	main, _ := os.ReadFile(filepath.Join(dir, FileName))
	if chat, err := openFile(t, holding(t, string(main))).FindChat("test", "1"); chat == nil {
		t.Errorf("the chat is not in a copy of the main file: %v", err)
	}
}

// holding returns a data directory whose database file has the given content.
func holding(t *testing.T, content string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, FileName), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDatabaseThatWasNeverSetUpHoldsNothing(t *testing.T) {
	if totals, err := Inspect(holding(t, "")); err != nil || totals != (Totals{}) {
		t.Errorf("got %+v, %v", totals, err)
	}
}

func TestSecondWriterIsRefused(t *testing.T) {
	dir := t.TempDir()
	first := openFile(t, dir)
	if _, err := Open(dir, quiet); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), dir) {
		t.Fatalf("got %v", err)
	}
	write(t, first, addChat("1"))
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := openFile(t, dir)
	write(t, s, func(tx *Tx) error {
		return tx.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)
	})
	s.Close()
	_, opening := Open(dir, quiet)
	_, inspecting := Inspect(dir)
	for _, err := range []error{opening, inspecting} {
		if err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFileThatIsNoDatabaseIsRefusedAndKept(t *testing.T) {
	content := strings.Repeat("not a database\n", 500)
	dir := holding(t, content)
	path := filepath.Join(dir, FileName)
	if _, err := Open(dir, quiet); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
	if after, _ := os.ReadFile(path); string(after) != content {
		t.Error("the file was changed")
	}
}

// crowd runs changes so that they all queue behind one commit, and returns their errors.
func crowd(t *testing.T, s *Store, changes ...func(*Tx) error) []error {
	errs := make([]error, len(changes))
	var writers sync.WaitGroup
	write(t, s, func(*Tx) error {
		for i, change := range changes {
			writers.Go(func() { errs[i] = s.Write(change) })
			for queued := 0; queued <= i; runtime.Gosched() {
				s.writer.mu.Lock()
				queued = len(s.writer.queue)
				s.writer.mu.Unlock()
			}
		}
		return nil
	})
	writers.Wait()
	return errs
}

func TestWritersShareACommitButNotAFailure(t *testing.T) {
	s := open(t, t.TempDir())
	refused := errors.New("refused")
	var hooks []string
	change := func(address string, end func() error) func(*Tx) error {
		return func(tx *Tx) error {
			tx.OnCommit(func() { hooks = append(hooks, "stored "+address) })
			tx.OnRollback(func() { hooks = append(hooks, "undone "+address) })
			if err := addChat(address)(tx); err != nil {
				return err
			}
			return end()
		}
	}
	errs := crowd(t, s,
		change("a", func() error { return nil }),
		change("b", func() error { return refused }),
		change("c", func() error { panic("a bug") }),
		change("d", func() error {
			if chat, _ := s.FindChat("test", "a"); chat != nil {
				t.Error("the first write had a commit of its own")
			}
			return nil
		}),
	)
	if errs[0] != nil || !errors.Is(errs[1], refused) || errs[2] == nil || errs[3] != nil {
		t.Errorf("the writers got %v", errs)
	}
	stored, _ := rows[string](s.Reader, `SELECT address FROM chats ORDER BY id`)
	if got := fmt.Sprint(stored, hooks); got != "[a d] [stored a undone b undone c stored d]" {
		t.Errorf("got %s", got)
	}
}

func TestFullDatabaseFailsTheWholeCommitAndRecovers(t *testing.T) {
	s := openFile(t, t.TempDir())
	limit := func(pages int) {
		write(t, s, func(tx *Tx) error { return tx.exec(fmt.Sprint("PRAGMA max_page_count = ", pages)) })
	}
	limit(1) // which means its present size
	for _, err := range crowd(t, s, addChat("before"), addChat(strings.Repeat("large", 10_000)), addChat("after")) {
		if !errors.Is(err, ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	if totals, _ := s.Totals(); totals.Chats != 0 || s.Problem() == nil {
		t.Errorf("%d chats were stored; the problem is %v", totals.Chats, s.Problem())
	}
	limit(1 << 20)
	write(t, s, addChat(strings.Repeat("large", 10_000)))
	if s.Problem() != nil {
		t.Error(s.Problem())
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprint(writers, " writers"), func(b *testing.B) {
			s := open(b, b.TempDir())
			var group sync.WaitGroup
			for w := range writers {
				group.Go(func() {
					for i := w; i < b.N; i += writers {
						err := s.Write(func(tx *Tx) error {
							_, err := tx.NoteInbound("test", fmt.Sprint(i))
							return err
						})
						if err != nil {
							b.Error(err)
						}
					}
				})
			}
			group.Wait()
		})
	}
}
