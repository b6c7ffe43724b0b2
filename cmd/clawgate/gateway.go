package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	_ "github.com/clawgate/clawgate/internal/heap" // tunes the collector
)

func gatewayCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Run the gateway until it is interrupted",
		Long: "Run the gateway until it is interrupted.\n\n" +
			"On a first run in a terminal it asks for what is missing. Otherwise, where config.json says\n" +
			"nothing, it takes OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL and TELEGRAM_BOT_TOKEN.",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			c, err := loadOrAsk(dir, true)
			if err != nil {
				return err
			}
			level := slog.LevelInfo
			if verbose {
				level = slog.LevelDebug
			}
			log := startLog(os.Stderr, c, level)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal kills, which loses nothing either

			err = gateway.Serve(ctx, dir, c, gateway.Whole, log, func(status control.Status) {
				log.Info("the gateway is running", "version", version(), "data", dir, "health", "http://"+status.Console+"/readyz")
				announceConsole(status)
				for _, step := range nextSteps(status) {
					fmt.Fprintln(os.Stderr, "Next:", step)
				}
			})
			if err == nil {
				log.Info("the gateway has stopped")
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&verbose, "debug", false, "log more detail")
	return cmd
}

// loadOrAsk loads the settings. If there is no file yet and a person is there, it first asks for what is missing.
func loadOrAsk(dir string, needChannel bool) (config.Config, error) {
	c, err := config.Load(dir)
	if err != nil || !interactive() {
		return c, err
	}
	_, statErr := os.Stat(config.Path(dir))
	if firstRun := statErr != nil; len(c.Models) > 0 && (!firstRun || !needChannel || c.Channels.Telegram != nil) {
		return c, nil
	}
	if err := onboard(dir, answers{}, dialogue{onlyMissing: true, skipChannel: !needChannel}); err != nil {
		return c, err
	}
	return config.Load(dir)
}

// nextSteps says what stands between these settings and a first reply.
func nextSteps(status control.Status) (steps []string) {
	if len(status.Models) == 0 {
		steps = append(steps, "there is no model. Run `clawgate onboard`, or set OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL, and start again. `clawgate demo tour` needs none.")
	}
	if len(status.Channels) == 0 {
		steps = append(steps, "there is no channel. Get a token from @BotFather on Telegram, give it to `clawgate onboard` or set TELEGRAM_BOT_TOKEN, and start again. The manual has a page for Feishu, Discord, MaixCam and Xiaoyi each. Meanwhile `clawgate agent` chats in the terminal.")
	}
	hasAdmin := slices.ContainsFunc(status.Channels, func(c control.ChannelStatus) bool { return len(c.Admins) > 0 })
	for _, channel := range status.Channels {
		// The ids of Xiaoyi are those of sessions, which do not last.
		if channel.Devices || channel.Name == "xiaoyi" || len(channel.Admins) > 0 || hasAdmin && len(channel.AllowFrom) > 0 {
			continue
		}
		steps = append(steps, channel.Name+" has no admin. Write to the bot to learn your id, "+howToList(channel.Name, "admins", "ID")+", and start again.")
	}
	return steps
}
