package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

// A setup holds the settings that onboarding is working on, as they are to be written: with variables not expanded.
type setup struct {
	dir    string
	noTest bool
	// model is the main one, or else the best guess at it.
	model    llm.Config
	hasModel bool
	channels map[string]section
	// touched names the channels that this run has changed.
	touched map[string]bool
}

func onboardCommand() *cobra.Command {
	var model modelFlags
	var chats channelFlags
	var noTest bool
	cmd := &cobra.Command{
		Use:   "onboard",
		Short: "Set up the model and the chat channels",
		Long: "Set up the model and the chat channels, and test each key and token. In a terminal it asks;\n" +
			"flags answer without asking. Running it again keeps every value that you do not change.\n\n" +
			"A key or a token may be given as '${VARIABLE}', which is then read at each start.",
		Example: "  clawgate onboard\n" +
			"  clawgate onboard --provider deepseek --api-key '${DEEPSEEK_API_KEY}' --model deepseek-chat\n" +
			"  clawgate onboard --telegram-token '${TELEGRAM_BOT_TOKEN}' --no-test",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			answers := cmd.Flags().NFlag()
			if cmd.Flags().Changed("no-test") {
				answers--
			}
			err := onboard(cmd.Context(), dir, noTest, func(ctx context.Context, s *setup) error {
				if answers == 0 && interactive() {
					return s.converse(ctx, true, true)
				}
				if err := model.apply(ctx, s); err != nil {
					return err
				}
				return chats.apply(ctx, s)
			})
			if err != nil {
				return err
			}
			return afterOnboarding(cmd.Context(), dir)
		}),
	}
	cmd.Flags().SortFlags = false
	model.addTo(cmd)
	chats.addTo(cmd)
	cmd.Flags().BoolVar(&noTest, "no-test", false, "save without trying the model and the channels")
	return cmd
}

// onboard has fill change the file's settings, with the environment's where that has none, and saves them if they are valid.
func onboard(ctx context.Context, dir string, noTest bool, fill func(context.Context, *setup) error) error {
	c, err := config.Read(dir)
	if err != nil {
		return err
	}
	c.FillFromEnvironment()
	s := &setup{dir: dir, noTest: noTest, touched: map[string]bool{}}
	if s.model, s.hasModel = c.Models[config.MainModel]; !s.hasModel {
		s.model = config.EnvironmentModel()
	}
	if err := recast(c.Channels, &s.channels); err != nil {
		return err
	}
	asking, stop := signal.NotifyContext(ctx, os.Interrupt)
	err = fill(asking, s)
	interrupted := asking.Err() != nil
	stop()
	switch {
	case interrupted || errors.Is(err, io.EOF):
		return errors.New("set-up was interrupted, and nothing was saved")
	case err == nil && !s.hasModel && len(s.channels) == 0:
		return errors.New("there is nothing to save: run this in a terminal, or give the flags that `clawgate onboard --help` lists")
	case err == nil:
		err = s.save(ctx)
	}
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	return os.MkdirAll(gateway.Workspaces(dir), 0o700)
}

// recast copies a value into one of another type, by way of JSON.
func recast(from, to any) error {
	written, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(written, to)
}

func (s *setup) converse(ctx context.Context, aboutModel, aboutChannels bool) error {
	d := newDialogue()
	defer d.keys.hold()()
	remark("Let's set up Clawgate. Enter keeps the value in brackets, and Ctrl-C leaves without saving.")
	if aboutModel {
		if err := s.askModel(ctx, d); err != nil {
			return err
		}
	}
	if aboutChannels {
		return s.askChannels(ctx, d)
	}
	return nil
}

func (s *setup) save(ctx context.Context) error {
	var changes []config.Change
	set := func(value any, key ...string) {
		written, _ := json.Marshal(value) // it has come from JSON
		changes = append(changes, config.Change{Key: key, Value: written})
	}
	if s.hasModel {
		set(s.model, "models", config.MainModel)
	}
	for name, settings := range s.channels {
		set(settings, "channels", name)
	}
	// A file that was made by hand is about to hold secrets. One that only a group can read is meant so.
	if file, err := os.Stat(config.Path(s.dir)); err == nil && file.Mode()&0o004 != 0 {
		_ = os.Chmod(config.Path(s.dir), 0o600) // the doctor reports a file that stays open
	}
	inForce, err := gateway.Edit(ctx, s.dir, changes...)
	if err != nil {
		return err
	}
	if remark("Saved %s", config.Path(s.dir)); inForce {
		remark("The running gateway has taken the new settings.")
	}
	for _, name := range slices.Sorted(maps.Keys(s.touched)) {
		if then := guideTo(name).then; then != "" {
			remark("Next: %s", then)
		}
	}
	return nil
}

// afterOnboarding says what still stands before a first reply.
func afterOnboarding(ctx context.Context, dir string) error {
	status, err := currentStatus(ctx, dir)
	if err != nil {
		return err
	}
	steps := missingSettings(status)
	for _, channel := range status.Channels {
		if status.Admins > 0 && len(channel.People) == 0 && !channel.Devices {
			steps = append(steps, "nobody is admitted on "+channel.Name+" yet. `clawgate people pair` prints a code that makes you an admin there too.")
		}
	}
	switch {
	case status.PID != 0 || len(status.Channels) == 0:
	case lacksAdmin(status):
		steps = nextSteps(status)
	default:
		steps = append(steps, "run `clawgate gateway`.")
	}
	for _, step := range steps {
		fmt.Println("Next:", step)
	}
	if status.PID == 0 || !lacksAdmin(status) {
		return nil
	}
	invited, err := invite(ctx, dir)
	if err != nil {
		return err
	}
	return printInvitation(os.Stdout, invited)
}
