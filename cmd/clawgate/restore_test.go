package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
)

const notCarriedOver = "Before you start the gateway, check"

// inStore changes the database of a gateway that is stopped.
func (s *scene) inStore(change func(*store.Tx) error) {
	s.t.Helper()
	db, err := store.Open(s.Dir, slog.New(slog.DiscardHandler))
	s.check(err)
	s.check(errors.Join(db.Write(change), db.Close()))
}

// rights describes who may do what.
func (s *scene) rights() (rights string) {
	s.t.Helper()
	c, err := config.Read(s.Dir)
	s.check(err)
	s.inStore(func(tx *store.Tx) error {
		tokens, _ := tx.Tokens()
		for _, t := range tokens {
			if t.RevokedAt == 0 {
				rights += t.Name + " "
			}
		}
		people, _ := tx.People()
		for id := 10; id < 20; id++ {
			for _, p := range people {
				if p.ID == store.PersonID(fmt.Sprint("telegram:", id)) {
					rights += fmt.Sprint(id, "=", p.Role, " ")
				}
			}
		}
		account, _ := tx.Account()
		linked, err := tx.Linked("telegram:1")
		rights += fmt.Sprint(account, linked, c.Channels.Telegram.Access)
		return err
	})
	return rights
}

func TestRestoreKeepsWhatWasWithdrawnSince(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	rank := func(tx *store.Tx, roles ...store.Rank) (err error) {
		for i, role := range roles {
			err = errors.Join(err, tx.SavePerson(store.Person{ID: store.PersonID(fmt.Sprint("telegram:", 10+i)), Role: role}))
		}
		return err
	}
	s.start()
	s.Kill()
	s.cli("token", "create", "kept")
	s.cli("token", "create", "leaked")
	s.cli("config", "set", "channels.telegram.admins", "[1, 2]", "channels.telegram.allow_from", "[3, 4]")
	s.inStore(func(tx *store.Tx) error {
		return errors.Join(rank(tx, store.Admin, store.Member, store.Member, store.Member), tx.SetAccount(store.Account{Name: "ann", Password: "old"}),
			tx.Link("telegram:1", "discord:1"), tx.Link("telegram:1", "feishu:1"))
	})
	then, first := s.rights(), s.backup()
	s.cli("token", "revoke", "leaked")
	s.cli("config", "set", "channels.telegram.admins", "[1, 5]", "channels.telegram.allow_from", "[2, 3]")
	s.inStore(func(tx *store.Tx) error {
		return errors.Join(rank(tx, store.Member, store.Removed, "", store.Admin, store.Removed), tx.SetAccount(store.Account{Name: "ann", Password: "new"}),
			tx.Unlink("feishu:1"))
	})
	now, second := s.rights(), s.backup()

	for range 2 { // what was granted since is not kept
		said := s.cli("restore", first)
		const want = "kept 10=member 11=removed 13=member 14=removed &{ann new} [discord:1] {[3 2] [1]}"
		if got := s.rights(); got != want || !strings.Contains(said, "leaked") || strings.Contains(said, notCarriedOver) {
			t.Errorf("got  %s\nwant %s\n%s", got, want, said)
		}
	}
	// What an installation lacks of a backup that it does not descend from was never withdrawn.
	if said := s.cli("restore", second); s.rights() != now || !strings.Contains(said, notCarriedOver) {
		t.Errorf("got  %s\nwant %s\n%s", s.rights(), now, said)
	}
	s.check(os.WriteFile(s.Dir+"/"+store.FileName, []byte("damaged"), 0o600))
	for range 2 {
		if said := s.cli("restore", first); s.rights() != then || !strings.Contains(said, notCarriedOver) {
			t.Errorf("got  %s\nwant %s\n%s", s.rights(), then, said)
		}
		s.moveOut()
	}
}

func TestRestoreKeepsARankThatHasMovedBetweenTheSettingsAndTheStore(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	s.Kill()
	arrange := func(admin, member, storedAdmin, storedMember string) {
		s.cli("config", "set", "channels.telegram.admins", "["+admin+"]", "channels.telegram.allow_from", "["+member+"]")
		s.inStore(func(tx *store.Tx) (err error) {
			for id, role := range map[string]store.Rank{admin: "", member: "", storedAdmin: store.Admin, storedMember: store.Member} {
				err = errors.Join(err, tx.SavePerson(store.Person{ID: store.PersonID("telegram:" + id), Role: role}))
			}
			return err
		})
	}
	arrange("10", "11", "12", "13")
	then, archive := s.rights(), s.backup()
	arrange("12", "13", "10", "11")
	if said := s.cli("restore", archive); s.rights() != then || strings.Contains(said, "Carried over") {
		t.Errorf("got  %s\nwant %s\n%s", s.rights(), then, said)
	}
	s.check(os.Remove(config.Path(s.Dir)))
	if said := s.cli("restore", archive); s.rights() != then || !strings.Contains(said, notCarriedOver) {
		t.Errorf("without the settings, got %s\n%s", s.rights(), said)
	}
}

func TestBackupOfLittleSaysHowLittle(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.cli("config", "set", "language", "en")
	if said := s.cli("backup", t.TempDir()); !regexp.MustCompile(`: 1 file, [1-9][\d.]* (B|KiB)\.`).MatchString(said) {
		t.Error(said)
	}
}

func TestRestoreErasesAgainWhatWasErasedSince(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.start()
	bob, eve := s.member(2), s.member(3)
	bob.Say(order("write_file", object{"path": "diary", "content": "zqmarkerqz"}))
	s.expect(bob, "result:")
	eve.Say("hello")
	s.expect(eve, "echo: hello")
	bob.Say(order("memory", object{"action": "remember", "content": "zqmarkerqz"}))
	s.expect(bob, "Saved")
	bob.Say("/memory") // the chat's last message then belongs to no task
	s.expect(bob, "zqmarkerqz")
	s.settle()
	archive := s.backup()
	bob.Say("/erase")
	bob.Say(regexp.MustCompile(`/erase \w+`).FindString(s.expect(bob, "To go ahead").Text))
	s.expect(bob, "Your data is erased")
	s.settle()
	s.cli("people", "remove", "telegram:2")
	s.Kill()

	if said := s.cli("restore", archive); !strings.Contains(said, "erasure") {
		t.Fatal(said)
	}
	s.start()
	s.until("it is erased again", func() bool { return len(showing(bob, "Your data is erased")) == 2 })
	eve.Say("again")
	s.expect(eve, "echo: again (after 2 messages)")
	s.check(os.RemoveAll(s.Dir + "/" + store.BackupFolder))
	if s.stored("zqmarkerqz") {
		t.Error("what was erased is back")
	}
}
