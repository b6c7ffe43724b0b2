// Package device tests the camera's script, on a stand-in for the maix module.
package device

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/channels/channeltest"
)

const token = "door-0123456789abcdef"

// A script is main.py, with what its camera sees and what it prints.
type script struct {
	*exec.Cmd
	t       *testing.T
	scene   string
	printed channeltest.Host
}

// newScript prepares a run on a settings file with this content.
func newScript(t *testing.T, settings string) *script {
	t.Helper()
	if err := exec.Command("python3", "-c", "import sys; sys.exit(sys.version_info < (3, 11))").Run(); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("python3 3.11 or later is needed: %v", err)
		}
		t.Skip("install python3 3.11 or later to test the camera's script")
	}
	dir := t.TempDir()
	s := &script{Cmd: exec.CommandContext(t.Context(), "python3", "-B", "main.py"), t: t, scene: filepath.Join(dir, "scene")}
	file := filepath.Join(dir, "clawgate.json")
	must(t, os.WriteFile(file, []byte(settings), 0o600))
	s.Env = append(os.Environ(), "PYTHONPATH=testdata", "PYTHONUTF8=1", "MAIX_SCENE="+s.scene, "CLAWGATE_CAMERA_SETTINGS="+file)
	s.Stdout, s.Stderr = &s.printed, &s.printed
	return s
}

// startScript runs the script as the camera "door", which looks for people and cats.
func startScript(t *testing.T, port int, token string) *script {
	t.Helper()
	settings, _ := json.Marshal(map[string]any{"host": "127.0.0.1", "port": port, "device_id": "door", "token": token, "labels": []string{"person", "cat"}})
	s := newScript(t, string(settings))
	s.see("")
	must(t, s.Start())
	t.Cleanup(func() {
		_ = s.Wait() // the test's end has killed it
		if output := s.printed.Log(); t.Failed() || strings.Contains(output, "Traceback") || strings.Contains(output, token) {
			t.Errorf("the script printed:\n%s", strings.ReplaceAll(output, "ten frames\n", ""))
		}
	})
	return s
}

// see changes what is in view.
func (s *script) see(names string) { must(s.t, os.WriteFile(s.scene, []byte(names), 0o600)) }

func (s *script) count(text string) int { return strings.Count(s.printed.Log(), text) }

func (s *script) await(text string) {
	s.t.Helper()
	channeltest.Until(s.t, "the script prints "+text, func() bool { return s.count(text) > 0 })
}

// film waits for at least ten whole frames of the camera loop.
func (s *script) film() {
	s.t.Helper()
	before := s.count("ten frames")
	channeltest.Until(s.t, "the camera loop goes on", func() bool { return s.count("ten frames") >= before+2 })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
