package gateway

import (
	"log/slog"
	"os"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
)

// Tools returns every tool that a gateway can have of its own, for their names: they cannot be run.
// They are those of a real gateway, built on a scratch folder, so no list has to be kept in step.
func Tools() ([]*tools.Tool, error) {
	dir, err := os.MkdirTemp("", "clawgate-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	log := slog.New(slog.DiscardHandler)
	s, err := store.Open(dir, log)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	g, err := New(s, dir, config.Config{MCP: []mcp.Server{{Name: "any", Disabled: true}}}, TerminalOnly, log)
	if err != nil {
		return nil, err
	}
	return g.agent.Tools(), nil
}
