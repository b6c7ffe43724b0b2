package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/config"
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

func TestEachCameraAndTheTerminalHaveAMemoryOfTheirOwn(t *testing.T) {
	t.Parallel()
	remember := func(secret string) map[string]any {
		return map[string]any{"action": "remember", "content": secret, "type": "rule"}
	}
	list := map[string]any{"action": "list"}
	s, venues := across(t, func(r model.Request) model.Reply {
		for camera, with := range map[string]map[string]any{"Camera cam-1:": remember("the gate squeaks"), "Camera cam-2:": list} {
			if r.Last().Role == "user" && strings.Contains(r.Last().Text, camera) {
				return model.Reply{Calls: []model.Call{model.Tool("memory", with)}}
			}
		}
		return obedient(r)
	}, config.Cameras)
	s.Config.Channels.MaixCam.Tools = []string{"memory"}
	s.open(venues...)
	camera := func(number int, want string) {
		t.Helper()
		seat := venues[0].Direct(number)
		seat.Say("person")
		if _, err := venues[0].await(t.Context(), seat, want); err != nil {
			t.Fatal(err)
		}
	}
	terminal := func(with map[string]any) string { // each in a new conversation
		t.Helper()
		cmd := exec.CommandContext(t.Context(), binary, "agent", "-m", order("memory", with))
		cmd.Env = append(os.Environ(), "CLAWGATE_DATA_DIR="+s.Dir)
		said, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, said)
		}
		return string(said)
	}

	camera(1, "Saved as #1")
	terminal(remember("the key is blue"))
	camera(2, "There are none")
	if got := terminal(list); !strings.Contains(got, "the key is blue") || strings.Contains(got, "squeaks") {
		t.Errorf("the terminal lists %q", got)
	}
	for _, r := range s.Model.Requests() {
		if body := string(r.Body); strings.Contains(body, "gate squeaks") && strings.Contains(body, "key is blue") {
			t.Errorf("one request holds both memories: %s", body)
		}
	}
}
