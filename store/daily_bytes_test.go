package store

import (
	"errors"
	"testing"
	"time"
)

func TestASweepForgetsTheBytesOfPastDaysOnly(t *testing.T) {
	s, today, past := open(t, t.TempDir()), Now().Add(time.Hour).Day(), Now().Add(-48*time.Hour).Day()
	write(t, s, func(tx *Tx) error {
		return errors.Join(tx.AddBytesSent(past, VolumeText, "a:1", 1), tx.AddBytesSent(today, VolumeText, "a:1", 2<<30), tx.AddBytesSent(today, VolumeText, "a:1", 3),
			tx.AddBytesSent(today, VolumeFiles, "a:1", 5), tx.SetNotes("a", map[string]string{"1": "a cursor"}))
	})
	if err := s.Sweep(t.Context()); err != nil {
		t.Fatal(err)
	}
	if n, err := s.BytesSent(today, VolumeText, "a:1"); n != 2<<30+3 {
		t.Errorf("today has %d bytes: %v", n, err)
	}
	wantRows(t, s, `SELECT count(*) FROM notes`, "3")
}
