package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/telegram"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

// answers are the settings that onboarding asks for. An empty one keeps what there is.
type answers struct {
	baseURL, apiKey, model, token string
	admins, members               []string
}

func onboardCommand() *cobra.Command {
	var given answers
	cmd := &cobra.Command{
		Use:   "onboard",
		Short: "Set up the model and the Telegram bot",
		Long: "Set up the model and the Telegram bot. In a terminal, and without flags, it asks.\n" +
			"Running it again keeps every value that you do not change.",
		Example: "  clawgate onboard\n  clawgate onboard --admin 12345678\n" +
			"  clawgate onboard --base-url https://api.deepseek.com --model deepseek-chat --api-key '${DEEPSEEK_API_KEY}'",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			if err := onboard(dir, given, dialogue{silent: cmd.Flags().NFlag() > 0 || !interactive()}); err != nil {
				return err
			}
			c, err := config.Load(dir)
			if err != nil {
				return err
			}
			for _, step := range append(nextSteps(gateway.Describe(dir, c)), "run `clawgate gateway`, or restart it if it is running.") {
				fmt.Println("Next:", step)
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&given.baseURL, "base-url", "", "the model server's OpenAI-compatible base `URL`")
	flags.StringVar(&given.apiKey, "api-key", "", "its API `key`, or '${VARIABLE}' to read that at each start")
	flags.StringVar(&given.model, "model", "", "the model's `id`")
	flags.StringVar(&given.token, "telegram-token", "", "the bot's `token` from @BotFather, or '${VARIABLE}'")
	flags.StringSliceVar(&given.admins, "admin", nil, "a Telegram user `id` to add as an admin")
	flags.StringSliceVar(&given.members, "allow", nil, "a Telegram user or group `id` to admit as a member")
	return cmd
}

// onboard updates the file from the environment, the given answers and the
// dialogue, in that order. It writes nothing unless the result is valid.
func onboard(dir string, given answers, d dialogue) error {
	c, err := config.Read(dir)
	if err != nil {
		return err
	}
	c.FillFromEnvironment()
	given.apply(&c)
	if err := d.ask(&c); errors.Is(err, io.EOF) {
		return errors.New("set-up was interrupted, and nothing was saved")
	} else if err != nil {
		return err
	}
	if len(c.Models) == 0 && c.Channels.Telegram == nil {
		return errors.New("there is nothing to save: run this in a terminal, or give the flags that `clawgate onboard --help` lists")
	}
	if _, err := c.Resolve(); err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	if err := errors.Join(config.Write(dir, c), os.MkdirAll(gateway.Workspaces(dir), 0o700)); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Saved", config.Path(dir))
	return nil
}

// mainModel returns the main model's settings, or the best guess at them.
func mainModel(c *config.Config) llm.Config {
	if model, ok := c.Models[config.MainModel]; ok {
		return model
	}
	return config.EnvironmentModel()
}

func (a answers) apply(c *config.Config) {
	if a.baseURL+a.apiKey+a.model != "" {
		model := mainModel(c)
		if a.baseURL != "" && !sameHost(a.baseURL, model.BaseURL) {
			model.APIKey = "" // one provider's key is not for another to see
		}
		model.BaseURL, model.APIKey, model.Model = cmp.Or(a.baseURL, model.BaseURL), cmp.Or(a.apiKey, model.APIKey), cmp.Or(a.model, model.Model)
		if c.Models == nil {
			c.Models = map[string]llm.Config{}
		}
		c.Models[config.MainModel] = model
	}
	if a.token != "" || len(a.admins)+len(a.members) > 0 {
		t := cmp.Or(c.Channels.Telegram, &telegram.Config{})
		t.Token, t.Admins, t.AllowFrom = cmp.Or(a.token, t.Token), addIDs(t.Admins, a.admins), addIDs(t.AllowFrom, a.members)
		c.Channels.Telegram = t
	}
}

func sameHost(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return errA == nil && errB == nil && first.Host == second.Host
}

func addIDs(list []channels.ID, ids []string) []channels.ID {
	for _, id := range ids {
		if id := channels.ID(strings.TrimSpace(id)); !slices.Contains(list, id) {
			list = append(list, id)
		}
	}
	return list
}
