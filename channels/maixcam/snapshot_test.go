package maixcam

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	emulator "github.com/clawgate/clawgate/internal/emulator/maixcam"
)

func (s *site) snapshotFiles() []string {
	files, _ := filepath.Glob(filepath.Join(string(s.snapshots), "*"))
	return files
}

func TestASnapshotOutlastsARestartAndIsRemovedADayLater(t *testing.T) {
	onSite(t, nil, func(s *site) {
		door, largest := s.camera("door"), jpeg+strings.Repeat("x", maxSnapshot-len(jpeg))
		for range 3 {
			door.Detect(emulator.Detection{Label: "person", Score: 0.9, Snapshot: []byte(largest)})
		}
		s.expect(personAppeared)
		message, files := s.Events()[0].Message, s.snapshotFiles()
		if len(files) != 1 || len(message.Attachments) != 1 || !strings.Contains(message.Text, "send_file") {
			s.t.Fatalf("got %+v and %q", message, files)
		}
		if err := os.Chtimes(files[0], time.Time{}, time.Now()); err != nil { // the file system keeps real time
			s.t.Fatal(err)
		}
		door.Close()
		s.restart(0)
		time.Sleep(23 * time.Hour)
		file, err := s.Open(s.t.Context(), message.Attachments[0])
		if err != nil {
			s.t.Fatal(err)
		}
		if content, _ := io.ReadAll(file); string(content) != largest {
			s.t.Errorf("got %d other bytes", len(content))
		}
		file.Close()
		time.Sleep(2 * time.Hour)
		_, err = s.Open(s.t.Context(), message.Attachments[0])
		if failed, ok := errors.AsType[*channels.SendError](err); !ok || failed.Failure != channels.Refused {
			s.t.Errorf("got %v", err)
		}
	})
}

func TestABadSnapshotCostsOnlyThePicture(t *testing.T) {
	for _, picture := range []string{"#!/bin/sh", jpeg + strings.Repeat("x", maxSnapshot)} {
		onSite(t, nil, func(s *site) {
			s.camera("door").Detect(emulator.Detection{Label: "person", Score: 0.9, Snapshot: []byte(picture)})
			s.expect(personAppeared)
			s.expectLog("snapshot is left out")
			if message := s.Events()[0].Message; len(message.Attachments)+len(s.snapshotFiles()) > 0 || strings.Contains(message.Text, "send_file") {
				s.t.Errorf("got %+v", message)
			}
		})
	}
}

func TestNoEventIsStoredBeforeItsSnapshot(t *testing.T) {
	onSite(t, nil, func(s *site) {
		if err := os.WriteFile(string(s.snapshots), nil, 0o600); err != nil { // in the folder's way
			s.t.Fatal(err)
		}
		s.camera("door").Detect(emulator.Detection{Label: "person", Score: 0.9, Snapshot: []byte(jpeg)})
		s.expect()
		if err := os.Remove(string(s.snapshots)); err != nil || s.Up() {
			s.t.Fatal(err, s.Reports())
		}
		time.Sleep(time.Second)
		s.expect(personAppeared)
	})
}

func TestOpenStaysInItsFolder(t *testing.T) {
	onSite(t, nil, func(s *site) {
		if err := errors.Join(os.Mkdir(string(s.snapshots), 0o700), os.WriteFile(filepath.Join(s.env.Dir, "other"), nil, 0o600)); err != nil {
			s.t.Fatal(err)
		}
		if _, err := s.Open(s.t.Context(), bus.Attachment{Ref: "../other"}); err == nil {
			s.t.Error("a file outside was opened")
		}
	})
}
