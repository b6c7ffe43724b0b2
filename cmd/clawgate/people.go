package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

// linkPatience is how long a pairing code waits for the link that goes with it.
const linkPatience = 3 * time.Second

func peopleCommand() *cobra.Command {
	list := inDataDir(func(cmd *cobra.Command, dir string) error {
		people, err := gateway.People(cmd.Context(), dir)
		if err != nil {
			return err
		}
		return report(cmd, people, printPeople)
	})
	cmd := withJSON(&cobra.Command{
		Use:   "people",
		Short: "List, admit, promote and remove people",
		Long: "List, admit, promote and remove people. A change holds at once, whether or not a gateway is running.\n\n" +
			"WHO is the code that the bot gave a stranger, or the channel:id of a person or a group.",
		Example: "  clawgate people\n  clawgate people admit K7QM2X\n  clawgate people remove telegram:12345",
		Args:    cobra.NoArgs,
		RunE:    list,
	})
	cmd.AddCommand(
		withJSON(&cobra.Command{Use: "list", Short: "List those who wait, the admins, the members and the removed", Args: cobra.NoArgs, RunE: list}),
		withJSON(&cobra.Command{Use: "pair", Short: "Print a one-time code that makes an admin of whoever sends it to the bot", Args: cobra.NoArgs, RunE: inDataDir(pairCommand)}),
	)
	for decision, short := range map[bus.Decision]string{
		bus.Admit:   "Let someone in as a member, and tell them",
		bus.Promote: "Make someone an admin, who can approve commands on this machine",
		bus.Demote:  "Make an admin a member",
		bus.Remove:  "Keep someone out, whatever admitted them, and stop their work",
		bus.Reset:   "Forget what was decided about someone, so that config.json alone counts",
	} {
		cmd.AddCommand(withJSON(&cobra.Command{
			Use: string(decision) + " WHO", Short: short, Args: cobra.ExactArgs(1),
			RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
				outcome, err := gateway.ChangePerson(cmd.Context(), dir, control.PersonChange{Decision: decision, Who: cmd.Flags().Arg(0)})
				if err != nil {
					return err
				}
				return report(cmd, outcome, printOutcome)
			}),
		}))
	}
	return cmd
}

func printPeople(to io.Writer, people []bus.Person) error {
	if len(people) == 0 {
		_, err := fmt.Fprintln(to, "There is nobody yet. `clawgate people pair` prints the code that makes you an admin.")
		return err
	}
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tNAME\tROLE\tNOTE")
	for _, p := range people {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", cell(string(p.ID), 80), cell(p.Name, 40), p.Role, noteOn(p))
	}
	return table.Flush()
}

func noteOn(p bus.Person) string {
	since := p.Since.Local().Format("2006-01-02 15:04")
	switch {
	case p.Role == bus.Waiting:
		return "since " + since + "; to let them in: clawgate people admit " + p.Code
	case isEveryone(p):
		return "everyone who is not removed, by config.json"
	case p.Since.IsZero():
		return "by config.json"
	case p.By == p.ID:
		return "paired on " + since
	case p.Listed && p.Role == store.Removed:
		return fmt.Sprintf("by %s on %s, which outranks config.json", p.By, since)
	}
	return fmt.Sprintf("by %s on %s", p.By, since)
}

func isEveryone(p bus.Person) bool { return strings.HasSuffix(string(p.ID), ":"+bus.Everyone) }

// called returns an id with its owner's name, if that is known.
func called(id bus.PersonID, name string) string {
	if name == "" {
		return cell(string(id), 80)
	}
	return fmt.Sprintf("%s (%s)", cell(string(id), 80), cell(name, 40))
}

func printOutcome(to io.Writer, o bus.Outcome) error {
	lines := []string{called(o.ID, o.Name) + " " + map[store.Rank]string{
		store.Admin:   "is an admin.",
		store.Member:  "is a member.",
		store.Removed: `is removed. Neither allow_from, "*" nor a group admits them now.`,
		"":            "now has only what config.json or a group gives them.",
	}[o.Role]}
	if o.Told {
		lines[0] += " The bot tells them."
	}
	if o.StoppedTasks+o.PausedJobs > 0 {
		lines = append(lines, fmt.Sprintf("Tasks stopped: %d. Jobs paused: %d.", o.StoppedTasks, o.PausedJobs))
	}
	if o.Was == "" && o.Name == "" && !o.Listed && !o.Told && o.Role != "" {
		lines = append(lines, fmt.Sprintf("Nobody with that id is known here. If it is mistyped: clawgate people reset %s", o.ID))
	}
	if o.Was == store.Admin && o.Admins == 0 {
		lines = append(lines, "No admin is left in the chats. `clawgate people pair` prints a code for a new one.")
	}
	_, err := fmt.Fprintln(to, strings.Join(lines, "\n"))
	return err
}

// An invitation is a pairing code, with the ways to use it.
type invitation struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	// Link opens the bot's chat and sends the code, where the platform has such links.
	Link string `json:"link,omitempty"`
}

func pairCommand(cmd *cobra.Command, dir string) error {
	invited, err := invite(cmd.Context(), dir)
	if err != nil {
		return err
	}
	if status, _ := control.NewClient(dir).Status(cmd.Context()); status.PID == 0 {
		defer fmt.Fprintln(os.Stderr, "No gateway is running: start `clawgate gateway` before you send it.")
	}
	return report(cmd, invited, printInvitation)
}

func invite(ctx context.Context, dir string) (invitation, error) {
	code, err := gateway.NewPairingCode(ctx, dir)
	if err != nil {
		return invitation{}, err
	}
	invited := invitation{Code: code, Expires: time.Now().Add(bus.PairingLifetime).Truncate(time.Second)}
	if c, err := config.Load(dir); err == nil && c.Channels.Telegram != nil {
		ctx, cancel := context.WithTimeout(ctx, linkPatience)
		defer cancel()
		if found, _ := gateway.ProbeChannel(ctx, dir, c, "telegram"); found.StartLink != "" { // the code does without
			invited.Link = found.StartLink + code
		}
	}
	return invited, nil
}

func printInvitation(to io.Writer, invited invitation) error {
	how := "send the bot this pairing code"
	if invited.Link != "" {
		how = "open " + invited.Link + " and press Start,\nor " + how
	}
	_, err := fmt.Fprintf(to, "To become an admin, %s:\n\n    %s\n\nIt works once, until %s. Whoever sends it can run commands on this machine.\n",
		how, invited.Code, invited.Expires.Format("15:04"))
	return err
}

// lacksAdmin reports whether people can write to the bot, and none of them is an admin.
func lacksAdmin(s control.Status) bool {
	return s.Admins == 0 && slices.ContainsFunc(s.Channels, func(c control.ChannelStatus) bool { return !c.Devices })
}

// listIDs names the first few people of one channel.
func listIDs(people []bus.Person) string {
	const shown = 8
	var names []string
	for _, p := range people[:min(len(people), shown)] {
		_, id := p.ID.Split()
		if isEveryone(p) {
			id = "everyone"
		}
		names = append(names, called(bus.PersonID(id), p.Name))
	}
	if len(people) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(people)-shown))
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}
