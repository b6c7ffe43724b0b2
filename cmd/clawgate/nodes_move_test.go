//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/postgres"
	"github.com/clawgate/clawgate/store"
)

func TestMovedInstallationGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	s, url := newScene(t, obedient), postgres.Database(t)
	s.start()
	member := s.member(2)
	member.Say("one\x00")
	s.expect(member, "(after 0 messages)")
	s.admin.Say(command("echo moved-$((6*7))"))
	s.expect(s.admin, "Approval needed")
	if output, err := s.Command("db", "move", url).CombinedOutput(); err == nil || !strings.Contains(string(output), "already using") {
		t.Fatalf("beside a gateway: %v\n%s", err, output)
	}
	s.until("the outbox is empty", func() bool { return s.totals().Pending == 0 })
	if err := s.Stop(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	output, err := s.Command("db", "move", url).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	shelved := filepath.Join(s.Dir, store.BackupFolder, "before-move.db")
	if left, _ := filepath.Glob(filepath.Join(s.Dir, store.FileName+"*")); len(left) > 0 || !strings.Contains(string(output), shelved) {
		t.Errorf("it left %q, and said:\n%s", left, output)
	}
	if listed := s.cli("people", "list"); !strings.Contains(listed, "telegram:1") || !usesPostgres(s.Dir) {
		t.Errorf("database.url is not set:\n%s", listed)
	}
	// A node does not start beside a database that nothing erases from.
	s.check(os.Link(shelved, filepath.Join(s.Dir, store.FileName)))
	if output, err := s.Command("token", "create", "app").CombinedOutput(); err == nil || !strings.Contains(string(output), "no erasure reaches") {
		t.Errorf("beside the old file: %v\n%s", err, output)
	}
	s.check(os.Remove(filepath.Join(s.Dir, store.FileName)))

	s.cluster(url, 1)
	member.Say("two")
	s.expect(member, "echo: two (after 2 messages)")
	s.admin.Say("/approve")
	s.expect(s.admin, "moved-42")
}

func TestSettledDumpRepeatsNoWork(t *testing.T) {
	t.Parallel()
	c := newScene(t, model.Replies(model.Reply{Fault: model.Stall})).cluster(postgres.Database(t), 1)
	n := c.nodes[0]
	c.admin.Say("pay the bill")
	c.asked(1)
	n.says(false, "node0 is running", "db", "settle")
	n.Kill() // which leaves what a dump would hold
	c.awaitLoss(n)
	n.says(true, "Requests stopped: 1.", "db", "settle")
	n.start()
	c.expect(c.admin, "restored from a backup")
	c.rest()
	if asked := len(c.Model.Requests()); asked != 1 {
		t.Errorf("the model was asked %d times", asked)
	}
}
