//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/config"
)

func TestMCPListShowsTheRunningGatewaysView(t *testing.T) {
	t.Parallel()
	s := newScene(t, obedient)
	s.Config.MCPServers = config.MCPBlock{"shop": json.RawMessage(`{"command": "sh", "args": ["-c", "echo no licence >&2; exit 1"]}`)}
	s.start()
	s.until("the list fails with the reason", func() bool {
		listed, err := s.Command("mcp", "list").Output()
		return err != nil && regexp.MustCompile(`shop +stdio +error: .*no licence`).Match(listed)
	})
}

func TestMCPServersChildrenEndWhenTheGatewayIsKilled(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "held")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	s := newScene(t, obedient)
	s.Config.MCPServers = config.MCPBlock{"deaf": fmt.Appendf(nil, `{"command": "sh", "args": ["-c", "trap '' TERM; exec 3>\"$0\"; sleep 100 & wait", %q]}`, fifo)}
	s.start()
	held, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	s.crash()
	_ = held.SetReadDeadline(time.Now().Add(patience)) // not on every system
	if _, err := io.ReadAll(held); err != nil {
		t.Error("a process still holds the pipe:", err)
	}
}
