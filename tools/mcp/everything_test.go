package mcp

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// onLoopback is loaded into the reference server, which has no setting for its interface.
const onLoopback = `
const { Server } = require("node:net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done); };
`

// TestReferenceServer runs against @modelcontextprotocol/server-everything.
func TestReferenceServer(t *testing.T) {
	t.Parallel()
	named := os.Getenv("CLAWGATE_MCP_EVERYTHING")
	program, err := exec.LookPath(cmp.Or(named, "mcp-server-everything"))
	if err != nil && named == "" {
		t.Skip("install @modelcontextprotocol/server-everything@2026.8.31 with npm, and put mcp-server-everything on PATH or in CLAWGATE_MCP_EVERYTHING")
	}
	tooltest.Check(t, err)

	t.Run("stdio", func(t *testing.T) {
		t.Parallel()
		b := start(t, Server{Name: "e", Transport: Stdio, Command: program})
		tour(t, b, func() { _ = b.hub.peers[0].session.program.cmd.Process.Kill() }, func() {})
	})
	for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			free, err := net.Listen("tcp", "127.0.0.1:0")
			tooltest.Check(t, err)
			address := free.Addr().String()
			free.Close()
			kill := listen(t, program, mode, address)
			b := start(t, Server{Name: "e", URL: "http://" + address + path})
			tour(t, b, kill, func() {
				b.now().Fails("e__echo", args{"message": "hi"}, "nothing was done")
				kill = listen(t, program, mode, address)
			})
			kill() // and now a restart between two calls
			listen(t, program, mode, address)
			b.now().Gives("e__echo", args{"message": "hi"}, "Echo: hi")
		})
	}
}

func listen(t *testing.T, program, mode, address string) (kill func()) {
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	tooltest.Check(t, os.WriteFile(preload, []byte(onLoopback), 0o600))
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(program, mode)
	cmd.Env = environment(&Server{Env: map[string]string{"PORT": port, "NODE_OPTIONS": `--require "` + filepath.ToSlash(preload) + `"`}})
	tooltest.Check(t, cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_, _ = cmd.Process.Wait()
	}
	t.Cleanup(kill)
	eventually(t, "it listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return kill
}

func tour(t *testing.T, b *bench, kill, revive func()) {
	step := b.now()
	step.Gives("e__echo", args{"message": "你好"}, "Echo: 你好")
	step.Gives("e__get-sum", args{"a": 1.5, "b": 2}, "The sum of 1.5 and 2 is 3.5.")
	b.refuses("e__get-sum", `{"a":"one","b":2}`, "/properties/a")
	equal(t, strings.Count(step.Text("e__get-structured-content", args{"location": "Chicago"}), "temperature"), 1)
	has(t, step.Text("e__get-resource-links", args{"count": 2}), "[Resource link: demo://")
	has(t, step.Text("e__get-resource-reference", args{"resourceType": "Blob"}), "is saved as")
	step.Text("e__get-tiny-image", nil)
	images, _ := filepath.Glob(b.Path("mcp/e-*.png"))
	equal(t, len(images), 1)
	has(t, step.Text("mcp", args{"action": "list_resources", "server_id": "e"}), "demo://resource/static", "template")
	has(t, step.Text("mcp", args{"action": "read_resource", "server_id": "e", "resource_uri": "demo://resource/dynamic/text/1"}), "Resource 1")
	has(t, step.Text("mcp", args{"action": "list_prompts", "server_id": "e"}), "args-prompt(city, state?)")
	has(t, step.Text("mcp", args{"action": "get_prompt", "server_id": "e", "prompt_name": "args-prompt", "prompt_arguments": args{"city": "Oslo"}}), "Oslo")

	time.AfterFunc(time.Second/2, kill)
	result := step.Run("e__trigger-long-running-operation", args{"duration": 60, "steps": 60})
	if !result.Failed || !strings.Contains(result.Text, "may have acted") || strings.Contains(result.Text, "did not answer") {
		t.Errorf("a call whose server was killed gave %+v", result)
	}
	t.Log(result.Text)
	revive()
	b.now().Gives("e__echo", args{"message": "again"}, "Echo: again")
}
