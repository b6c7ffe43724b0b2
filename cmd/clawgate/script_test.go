package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// TestScripts runs the stories in testdata/script against the binary. Each has
// the emulators to itself, at $MODEL_URL and $TELEGRAM_URL, and these commands:
//
//	say USER TEXT     write to the bot
//	expect USER TEXT  wait for a message from the bot
//	polling           wait until a gateway polls Telegram
func TestScripts(t *testing.T) {
	t.Parallel()
	needShell(t)
	type stageKey struct{}
	seat := func(ts *testscript.TestScript, user string) (*telegram.Server, telegram.Seat) {
		id, err := strconv.ParseInt(user, 10, 64)
		ts.Check(err)
		platform := ts.Value(stageKey{}).(*stage.Stage).Telegram
		return platform, platform.Direct(telegram.User{ID: id, Name: "User " + user})
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			s, err := stage.New(binary, filepath.Join(env.WorkDir, "data"), telegram.New(telegram.Options{}), model.New(obedient))
			if err != nil {
				return err
			}
			env.Defer(s.Close)
			env.Values[stageKey{}] = s
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("CLAWGATE_DATA_DIR", s.Dir)
			env.Setenv("MODEL_URL", s.Config.Models["main"].BaseURL)
			env.Setenv("MODEL_KEY", stage.APIKey)
			env.Setenv("TELEGRAM_URL", s.Config.Channels.Telegram.BaseURL)
			env.Setenv("TOKEN", telegram.Token)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"say": func(ts *testscript.TestScript, _ bool, args []string) {
				_, from := seat(ts, args[0])
				from.Say(args[1])
			},
			"expect": func(ts *testscript.TestScript, _ bool, args []string) {
				platform, in := seat(ts, args[0])
				_, err := await(t.Context(), platform, in, args[1])
				ts.Check(err)
			},
			"polling": func(ts *testscript.TestScript, _ bool, _ []string) {
				platform := ts.Value(stageKey{}).(*stage.Stage).Telegram
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				ts.Check(platform.Wait(ctx, func() bool { return platform.OpenPolls() > 0 }))
			},
		},
	})
}
