package store

import (
	"fmt"
	"testing"
	"time"
)

func TestPeopleKnocksAndPairingCodesAreBounded(t *testing.T) {
	s := open(t, t.TempDir())
	write(t, s, func(tx *Tx) (err error) {
		for i := 0; i < 5 && err == nil; i++ {
			at := tx.Now.Add(time.Duration(i) * time.Second)
			err = tx.AddKnock(&Knock{Person: PersonID(fmt.Sprint("test:", i)), Name: fmt.Sprint("Name ", i), CreatedAt: at, ExpiresAt: at.Add(time.Hour)}, 3)
			if err == nil {
				err = tx.AddPairingCode(fmt.Sprint("code", i), at.Add(time.Hour), 2)
			}
		}
		for _, role := range []Rank{Member, Admin} {
			if err == nil {
				err = tx.SavePerson(Person{ID: "test:3", Name: "Ada", Role: role})
			}
		}
		return err
	})
	var got []any
	write(t, s, func(tx *Tx) error {
		got = nil
		for _, code := range []string{"code2", "code3", "code3"} {
			taken, err := tx.TakePairingCode(code)
			got = append(got, taken, err)
		}
		return nil
	})
	for _, id := range []PersonID{"test:0", "test:2", "test:3"} {
		name, err := s.NameOf(id)
		got = append(got, name, err)
	}
	knocks, err1 := s.Knocks()
	people, err2 := s.People()
	turns, err3 := s.OpenTurnsOn("test")
	jobs, err4 := s.LiveJobsOn("test")
	got = append(got, len(knocks), people, len(turns)+len(jobs), err1, err2, err3, err4)
	const want = "[false <nil> true <nil> false <nil>  <nil> Name 2 <nil> Ada <nil> 2 [{test:3 Ada admin  0}] 0 <nil> <nil> <nil> <nil>]"
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
