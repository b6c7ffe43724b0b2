package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func TestMemorySurvivesKillDuringItsReview(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScene(t, func(r model.Request) model.Reply {
		if r.Tools == nil {
			return model.Reply{Text: `{"action": "insert", "entities": [{"entity": "Mia", "relation": "daughter"}]}`, Hold: release}
		}
		return obedient(r)
	})
	s.admin.Say(`call memory {"action": "remember", "content": "Mia is six"}`)
	s.start()
	s.expect(s.admin, "Saved as #1")
	s.until("the review has begun", func() bool { return len(s.Model.Requests()) == 3 })
	s.crash()
	close(release)
	s.settle()

	s.admin.Say(`call memory {"action": "search", "query": "daughter"}`)
	if found := s.expect(s.admin, "Mia is six"); strings.Count(found.Text, "Mia is six") != 1 {
		t.Errorf("want one entry, got %q", found.Text)
	}
}

func TestKnowledgeFindsThePageOfAPDF(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	paper, err := os.ReadFile(filepath.Join("..", "..", "tools", "documents", "testdata", "pdflatex.pdf"))
	if err == nil {
		err = os.MkdirAll(s.workspace(1, ""), 0o700)
	}
	if err == nil {
		err = os.WriteFile(s.workspace(1, "paper.PDF"), paper, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	s.admin.Say(`call knowledge {"action": "add", "path": "paper.PDF"}`)
	s.start()
	s.expect(s.admin, "Added")
	s.admin.Say(`call knowledge {"action": "search", "query": "the"}`)
	s.expect(s.admin, `"paper.PDF", page 1`)
}
