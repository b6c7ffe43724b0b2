package main

import (
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

func TestDatabaseMoveSaysWhatItDidAndNeverThePassword(t *testing.T) {
	t.Parallel()
	dir, url := t.TempDir(), postgres.Database(t)
	expect := func(succeeds bool, words, variable string, args ...string) {
		t.Helper()
		command := exec.Command(binary, append([]string{"db", "move"}, args...)...)
		command.Env = append(os.Environ(), "CLAWGATE_DATA_DIR="+dir, databaseVariable+"="+variable)
		output, err := command.CombinedOutput()
		if succeeds != (err == nil) || !strings.Contains(string(output), words) || strings.Contains(string(output), postgres.Password) {
			t.Errorf("want %q, got %v:\n%s", words, err, output)
		}
	}
	expect(false, "give its URL", "")
	expect(false, "there is no", url)
	s, err := store.Open(dir, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	err = s.Write(func(tx *store.Tx) error {
		_, _, err := tx.AddToken("app", false)
		return err
	})
	if s.Close(); err != nil {
		t.Fatal(err)
	}
	expect(false, "does not exist", "", strings.Replace(url, "/test", "/none", 1))
	expect(true, "database.url is now set", url)
	if settings, err := os.ReadFile(dir + "/config.json"); !strings.Contains(string(settings), "${"+databaseVariable+"}") {
		t.Errorf("the settings are %s: %v", settings, err)
	}
	expect(false, "there is no", url)
	if err := os.Rename(dir+"/backups/before-move.db", dir+"/"+store.FileName); err != nil {
		t.Fatal(err)
	}
	expect(false, "in use already", "", url)
	err = store.ViewPostgres(url, func(r store.Reader) error {
		if tokens, err := r.Tokens(); len(tokens) != 1 {
			t.Errorf("%d tokens have arrived: %v", len(tokens), err)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
