package store

import (
	"log/slog"
	"strings"
	"testing"
)

func TestReferenceOfManyPartsReadsBackWholeAndIsListedOnce(t *testing.T) {
	s, err := Open(t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	task, content := &Task{}, strings.Repeat("a汉😀", partLength)+"end"
	err = s.Write(func(tx *Tx) error {
		chat, err := tx.EnsureChat("test", "1", true)
		if err != nil {
			return err
		}
		c := &Conversation{Chat: *chat}
		if err := tx.AddConversation(c); err != nil {
			return err
		}
		task.ConversationID = c.ID
		if err := tx.AddTask(task); err != nil {
			return err
		}
		return tx.AddReference(task, 2, Reference{Content: content})
	})
	if err != nil {
		t.Fatal(err)
	}
	if r, err := s.Reference(task.ConversationID, task.ID, 2); err != nil || r.Content != content {
		t.Errorf("it reads back differently (%v)", err)
	}
	if all, err := s.References(task.ConversationID, 10); err != nil || len(all) != 1 {
		t.Errorf("%d are listed (%v), want 1", len(all), err)
	}
}
