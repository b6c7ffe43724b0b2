package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/clawgate/clawgate/tools/mcp"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

func statusCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "status",
		Short: "Show the settings, the channels and the open work",
		Args:  cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			status, err := currentStatus(cmd.Context(), dir)
			if err != nil {
				return err
			}
			return report(cmd, status, printStatus)
		}),
	})
}

// currentStatus is the running gateway's, or else what the data directory shows.
func currentStatus(ctx context.Context, dir string) (control.Status, error) {
	status, err := control.NewClient(dir).Status(ctx)
	if !errors.Is(err, control.ErrNotRunning) {
		return status, err
	}
	c, err := config.Load(dir)
	if err != nil {
		return status, err
	}
	return gateway.Inspect(dir, c)
}

func printStatus(to io.Writer, s control.Status) error {
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(table, "%s\t%s\n", name, fmt.Sprintf(format, args...))
	}

	if s.PID == 0 {
		row("Gateway", "not running")
	} else {
		row("Gateway", "running for %s as process %d, health at http://%s/readyz", time.Since(s.Started).Round(time.Second), s.PID, s.Console)
	}
	for _, node := range s.Nodes {
		row("Node", "%s", describeNode(node))
	}
	if s.Storage != "" {
		row("Storage", "failing: %s", s.Storage)
	}
	if _, err := os.Stat(s.Config); err != nil {
		s.Config += " (not written yet)"
	} else if s.Rejected != "" {
		s.Config = "the last edit is refused, and the settings before it are in force: " + s.Rejected
	}
	row("Settings", "%s", s.Config)
	row("Workspaces", "%s", s.Workspaces)
	for _, model := range s.Models {
		row("Model", "%s: %s at %s", model.Name, model.Model, model.Host)
	}
	switch v := s.Voice; {
	case v == nil:
		row("Voice", "not set up")
	case v.Problem != "":
		row("Voice", "%s is not ready: %s", v.Host, v.Problem)
	default:
		row("Voice", "%s is up", v.Host)
	}
	for _, channel := range s.Channels {
		state := "up"
		if s.PID == 0 {
			state = "set up"
		} else if channel.Problem != "" {
			state = "down: " + channel.Problem
		}
		row("Channel", "%s is %s", channel.Name, state)
		for _, warning := range channel.Warnings {
			row("", "%s", warning)
		}
		if s.Unread {
			continue
		}
		row("", "admins: %s; members: %s", listIDs(channel.Having(store.Admin)), listIDs(channel.Having(store.Member)))
		switch waiting := channel.Having(bus.Waiting); len(waiting) {
		case 0:
		case 1:
			row("", "waiting: %s; to let them in: clawgate people admit %s", listIDs(waiting), waiting[0].Code)
		default:
			row("", "waiting: %s; `clawgate people` shows their codes", listIDs(waiting))
		}
	}
	for _, server := range s.MCP {
		switch {
		case server.State == mcp.Connected:
			row("MCP", "%s is connected, with %d tools", server.Name, server.Tools)
		case server.Reason != "":
			row("MCP", "%s is down: %s", server.Name, server.Reason)
		case s.PID == 0 && server.State == mcp.Connecting:
			row("MCP", "%s is set up", server.Name)
		default:
			row("MCP", "%s is %s", server.Name, server.State)
		}
	}
	if s.Unconfined == "" {
		row("Commands", "run confined to their chat's workspace, once an admin approves")
	} else {
		row("Commands", "run on this machine, unconfined, once an admin approves: %s", s.Unconfined)
	}
	if s.Unread {
		return table.Flush()
	}
	t := s.Totals
	row("Chats", "%d", t.Chats)
	row("Tasks", "%d running, %d queued, %d waiting for an answer, %d for approval", t.Running, t.Queued, t.Questions, t.Approvals)
	row("Jobs", "%d active, %d paused", t.Jobs, t.PausedJobs)
	row("Outbox", "%d to send, %d for unreachable chats, %d given up", t.Pending, t.Parked, t.Failed)
	for _, step := range nextSteps(s) {
		row("Next", "%s", step)
	}
	return table.Flush()
}

func describeNode(n store.Node) string {
	return fmt.Sprintf("%s (%s), for %s: %d tasks running; serves %s",
		n.Name, n.Version, time.Since(n.Since).Round(time.Second), n.Running, cmp.Or(strings.Join(n.Holds, ", "), "no channel"))
}

// nextSteps says what stands between a gateway and a first reply.
func nextSteps(s control.Status) []string {
	steps := missingSettings(s)
	if lacksAdmin(s) && s.PID == 0 {
		steps = append(steps, "run `clawgate gateway`, which prints the code that makes you an admin.")
	} else if lacksAdmin(s) {
		steps = append(steps, "there is no admin. `clawgate people pair` prints the code that makes you one.")
	}
	return steps
}

func missingSettings(s control.Status) (steps []string) {
	if len(s.Models) == 0 {
		steps = append(steps, "there is no model. `clawgate onboard` or the console sets one up, and `clawgate demo tour` needs none.")
	}
	if len(s.Channels) == 0 {
		steps = append(steps, "there is no channel. `clawgate onboard` or the console connects Telegram, Feishu, Discord or Xiaoyi. Meanwhile `clawgate agent` chats in the terminal.")
	}
	return steps
}
