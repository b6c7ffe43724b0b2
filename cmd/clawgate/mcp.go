package main

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"github.com/clawgate/clawgate/tools/mcp"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Look at the MCP servers under mcpServers in config.json",
	}
	add := func(use, short string, run func(cmd *cobra.Command, dir, name string) error) {
		cmd.AddCommand(withJSON(&cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(1), RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			return run(cmd, dir, cmd.Flags().Arg(0))
		})}))
	}
	add("list [NAME]", "List the servers, and how a running gateway finds them", listServers)
	add("test [NAME]", "Connect to the servers as the file has them now", testServers)
	add("tools [NAME]", "Connect, and list the servers' tools", listServerTools)
	return cmd
}

func listServers(cmd *cobra.Command, dir, name string) error {
	running, err := control.NewClient(dir).Status(cmd.Context())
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
	return reportServers(cmd, statuses)
}

func testServers(cmd *cobra.Command, dir, name string) error {
	return withServers(cmd.Context(), dir, name, func(_ *mcp.Hub, statuses []mcp.Status) error { return reportServers(cmd, statuses) })
}

type listedTool struct {
	Server      string `json:"server"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

func listServerTools(cmd *cobra.Command, dir, name string) error {
	return withServers(cmd.Context(), dir, name, func(hub *mcp.Hub, statuses []mcp.Status) (failed error) {
		var listed []listedTool
		for _, s := range statuses {
			printServerWarnings(s)
			if s.State == mcp.Failing {
				failed = errors.Join(failed, fmt.Errorf("%s is down: %s", s.Name, s.Reason))
			}
			for _, tool := range hub.ToolsOf(s.Name) {
				listed = append(listed, listedTool{s.Name, tool.Name, tool.Description})
			}
		}
		return errors.Join(report(cmd, listed, printTools), failed)
	})
}

func printTools(to io.Writer, tools []listedTool) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	for _, tool := range tools {
		fmt.Fprintf(table, "%s\t%s\n", tool.Name, cell(tool.Description, 80))
	}
	return table.Flush()
}

// withServers makes connections of its own, so that settings can be tried without a gateway.
func withServers(ctx context.Context, dir, name string, use func(*mcp.Hub, []mcp.Status) error) error {
	c, err := config.Load(dir)
	if err != nil {
		return err
	}
	if len(c.MCP) == 0 {
		return fmt.Errorf("there are no MCP servers: add mcpServers to %s", config.Path(dir))
	}
	if slices.ContainsFunc(c.MCP, func(s mcp.Server) bool { return s.Name == name && s.Disabled }) {
		return fmt.Errorf("%s is disabled in %s", name, config.Path(dir))
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	return mcp.Try(ctx, c.MCP, name, func(hub *mcp.Hub) error {
		statuses, err := chooseServers(hub.Status(), name)
		if err != nil {
			return err
		}
		return use(hub, statuses)
	})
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

// reportServers fails if any is down.
func reportServers(cmd *cobra.Command, statuses []mcp.Status) error {
	err := report(cmd, statuses, printServers)
	if err == nil && slices.ContainsFunc(statuses, func(s mcp.Status) bool { return s.State == mcp.Failing }) {
		return errReported
	}
	return err
}

func printServers(to io.Writer, statuses []mcp.Status) error {
	if len(statuses) == 0 {
		fmt.Fprintln(to, "There are no MCP servers. Add them under mcpServers in config.json.")
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	for _, s := range statuses {
		printServerWarnings(s)
		state := strings.TrimSuffix(string(s.State)+": "+s.Reason, ": ")
		if s.State == mcp.Connected {
			state += fmt.Sprintf(", tools: %d, checked at %s", s.Tools, s.Checked.Local().Format(time.TimeOnly))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Name, s.Transport, state)
	}
	return table.Flush()
}

func printServerWarnings(s mcp.Status) {
	for _, warning := range s.Warnings {
		fmt.Fprintf(os.Stderr, "Warning: %s: %s\n", s.Name, warning)
	}
}
