package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/gateway"
	_ "github.com/clawgate/clawgate/internal/heap" // tunes the collector
	"github.com/clawgate/clawgate/internal/self"
)

func gatewayCommand() *cobra.Command {
	var logging logFlags
	var noAsk bool
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Run the gateway until it is interrupted",
		Long: "Run the gateway until it is interrupted.\n\n" +
			"On a first run in a terminal it asks for what is missing. Otherwise, where config.json says\n" +
			"nothing, it takes OPENAI_BASE_URL, OPENAI_API_KEY, OPENAI_MODEL and TELEGRAM_BOT_TOKEN.",
		Args: cobra.NoArgs,
		RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			c, err := config.Load(dir)
			if err == nil && !noAsk {
				c, err = askForMissing(cmd.Context(), dir, c, true)
			}
			if err != nil {
				return err
			}
			log, err := logging.start(c)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal kills, which loses nothing either

			err = gateway.Serve(ctx, dir, c, gateway.Whole, log, func(status control.Status) {
				log.Info("the gateway is running", "version", self.Version(), "data", dir, "health", "http://"+status.Console+"/readyz")
				announceConsole(status)
				greet(ctx, dir, status, log)
			})
			if err == nil {
				log.Info("the gateway has stopped")
			}
			return err
		}),
	}
	logging.addTo(cmd)
	cmd.Flags().BoolVar(&noAsk, "no-ask", false, "start without asking for what is missing, to set that up in the console")
	return cmd
}

// askForMissing returns the settings once a person, if one is there, has been asked for what they lack.
func askForMissing(ctx context.Context, dir string, c config.Config, needChannel bool) (config.Config, error) {
	if !interactive() {
		return c, nil
	}
	_, noFile := os.Stat(config.Path(dir))
	noModel := len(c.Models) == 0
	noChannel := needChannel && len(c.Channels.On()) == 0 && (noModel || noFile != nil)
	if !noModel && !noChannel {
		return c, nil
	}
	if needChannel {
		remark("To set up in the browser instead, run `clawgate gateway --no-ask`.")
	}
	if err := onboard(ctx, dir, false, func(ctx context.Context, s *setup) error { return s.converse(ctx, noModel, noChannel) }); err != nil {
		return c, err
	}
	return config.Load(dir)
}

// greet says what stands between a gateway that has started and a first reply.
func greet(ctx context.Context, dir string, status control.Status, log *slog.Logger) {
	for _, step := range missingSettings(status) {
		fmt.Fprintln(os.Stderr, "Next:", step)
	}
	if !lacksAdmin(status) {
		return
	}
	if invited, err := invite(ctx, dir); err == nil {
		var shown strings.Builder // one write, so that no line of the log comes in between
		_ = printInvitation(&shown, invited)
		fmt.Fprintf(os.Stderr, "\n%s\n", &shown)
	} else if ctx.Err() == nil {
		log.Warn("there is no admin, and no pairing code could be made", "error", err, "remedy", "run: clawgate people pair")
	}
}
