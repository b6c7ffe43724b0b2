package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/secret"
)

// logFlags say how a gateway logs.
type logFlags struct {
	debug  bool
	format string
}

func (f *logFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.debug, "debug", false, "log more detail, which can quote messages")
	cmd.Flags().StringVar(&f.format, "log-format", cmp.Or(os.Getenv("CLAWGATE_LOG_FORMAT"), "text"), "text or json; also $CLAWGATE_LOG_FORMAT")
}

func (f *logFlags) start(c config.Config) (*slog.Logger, error) {
	level, format := slog.LevelInfo, strings.ToLower(f.format)
	if f.debug {
		level = slog.LevelDebug
	}
	if format != "text" && format != "json" {
		return nil, fmt.Errorf("the log's format is text or json, not %q", f.format)
	}
	return startLog(os.Stderr, c, level, format == "json"), nil
}

// startLog makes the process's logger, from which the settings' secrets are masked.
func startLog(to io.Writer, c config.Config, level slog.Level, asJSON bool) *slog.Logger {
	secret.KeepFromLog(c.Masker())
	options := &slog.HandlerOptions{Level: level}
	if level > slog.LevelDebug {
		options.ReplaceAttr = func(_ []string, a slog.Attr) slog.Attr {
			if a.Value.Kind() == slog.KindAny {
				if err, ok := a.Value.Any().(error); ok {
					a.Value = slog.StringValue(withoutQuotes(err.Error(), err))
				}
			}
			return a
		}
	}
	var handler slog.Handler = slog.NewTextHandler(secret.Log{To: to}, options)
	if asJSON {
		handler = slog.NewJSONHandler(secret.Log{To: to}, options)
	}
	log := slog.New(handler)
	slog.SetDefault(log)
	return log
}

// withoutQuotes takes a server's own words out of an error's text: one that refuses a request often repeats it.
func withoutQuotes(text string, err error) string {
	if quoting, ok := err.(interface{ Quoted() string }); ok && quoting.Quoted() != "" {
		text = strings.ReplaceAll(text, quoting.Quoted(), "[the server's words]")
	}
	switch err := err.(type) { //nolint:errorlint // this walks the whole tree, where errors.As stops at the first match
	case interface{ Unwrap() error }:
		text = withoutQuotes(text, err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, cause := range err.Unwrap() {
			text = withoutQuotes(text, cause)
		}
	}
	return text
}
