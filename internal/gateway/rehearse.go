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
// They are those of a real gateway, so no list has to be kept in step.
func Tools() ([]*tools.Tool, error) {
	p, err := rehearse(config.Config{MCP: []mcp.Server{{Name: "any", Disabled: true}}})
	if err != nil {
		return nil, err
	}
	return p.agent.Tools(), nil
}

// Check returns what a gateway would find wrong with resolved settings before it uses the network.
func Check(c config.Config) error {
	_, err := rehearse(c)
	return err
}

// rehearse builds a gateway on a scratch folder, which is gone when it returns.
func rehearse(c config.Config) (*parts, error) {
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
	c.Database = config.Database{}
	g, err := New(s, dir, c, Whole, log)
	if err != nil {
		return nil, err
	}
	return g.now(), nil
}
