package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools/mcp"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Look at the MCP servers under mcpServers in config.json",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(use, short string, run func(ctx context.Context, dir, name string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1), RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			return run(cmd.Context(), dir, cmd.Flags().Arg(0))
		})})
	}
	add("list [NAME]", "List the servers, and how a running gateway finds them", listServers)
	add("test [NAME]", "Connect to the servers as the file has them now", testServers)
	add("tools [NAME]", "Connect, and list the servers' tools", listServerTools)
	return cmd
}

func listServers(ctx context.Context, dir, name string) error {
	running, err := control.NewClient(dir).Status(ctx)
	statuses := running.MCP
	if errors.Is(err, control.ErrNotRunning) {
		var c config.Config
		c, err = config.Load(dir)
		statuses = mcp.New(c.MCP, slog.Default()).Status()
		for i := range statuses {
			if statuses[i].State == mcp.Connecting {
				statuses[i].State = "set up; no gateway is running"
			}
		}
	}
	if err != nil {
		return err
	}
	if statuses, err = chooseServers(statuses, name); err != nil {
		return err
	}
	return printServers(statuses)
}

func testServers(ctx context.Context, dir, name string) error {
	return withServers(ctx, dir, name, func(_ *mcp.Hub, statuses []mcp.Status) error { return printServers(statuses) })
}

func listServerTools(ctx context.Context, dir, name string) error {
	return withServers(ctx, dir, name, func(hub *mcp.Hub, statuses []mcp.Status) (failed error) {
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		for _, s := range statuses {
			printServerWarnings(s)
			if s.State == mcp.Failing {
				failed = errors.Join(failed, fmt.Errorf("%s is down: %s", s.Name, s.Reason))
			}
			for _, tool := range hub.ToolsOf(s.Name) {
				fmt.Fprintf(table, "%s\t%s\n", tool.Name, text.Visible(text.Excerpt(tool.Description, 80)))
			}
		}
		return errors.Join(table.Flush(), failed)
	})
}

// withServers makes connections of its own, so that settings can be tried before a gateway is restarted with them.
func withServers(ctx context.Context, dir, name string, use func(*mcp.Hub, []mcp.Status) error) error {
	c, err := config.Load(dir)
	if err != nil {
		return err
	}
	if len(c.MCP) == 0 {
		return fmt.Errorf("there are no MCP servers: add mcpServers to %s", config.Path(dir))
	}
	for i, server := range c.MCP {
		if server.Name == name && server.Disabled {
			return fmt.Errorf("%s is disabled in %s", name, config.Path(dir))
		}
		c.MCP[i].Disabled = server.Disabled || name != "" && server.Name != name // the others still bear on its tools' names
	}
	hub := mcp.New(c.MCP, slog.New(slog.DiscardHandler))
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	ended := make(chan error)
	go func() { ended <- hub.Run(ctx) }()
	hub.Await(ctx, hub.Tool().Name)
	statuses, err := chooseServers(hub.Status(), name)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err == nil {
		err = use(hub, statuses)
	}
	stop()
	return errors.Join(err, <-ended)
}

// chooseServers returns the one of that name or, without a name, all.
func chooseServers(all []mcp.Status, name string) ([]mcp.Status, error) {
	if name == "" {
		return all, nil
	}
	i := slices.IndexFunc(all, func(s mcp.Status) bool { return s.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no MCP server %q: `clawgate mcp list` names them", name)
	}
	return all[i : i+1], nil
}

// printServers fails if any is down.
func printServers(statuses []mcp.Status) (failed error) {
	if len(statuses) == 0 {
		fmt.Println("There are no MCP servers. Add them under mcpServers in config.json.")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, s := range statuses {
		printServerWarnings(s)
		state := strings.TrimSuffix(string(s.State)+": "+s.Reason, ": ")
		switch s.State {
		case mcp.Connected:
			state += fmt.Sprintf(", tools: %d, checked at %s", s.Tools, s.Checked.Local().Format(time.TimeOnly))
		case mcp.Failing:
			failed = errReported
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, s.Transport, state)
	}
	return errors.Join(table.Flush(), failed)
}

func printServerWarnings(s mcp.Status) {
	for _, warning := range s.Warnings {
		fmt.Fprintf(os.Stderr, "Warning: %s: %s\n", s.Name, warning)
	}
}
