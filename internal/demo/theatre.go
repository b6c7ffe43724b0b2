// Package demo shows the real gateway at work, between emulators.
package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/stage"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/gateway"
	"github.com/clawgate/clawgate/store"
)

const patience = 60 * time.Second

// A Demo tells one story. It runs binary as a gateway on a temporary data directory, which it removes.
type Demo func(ctx context.Context, binary string, out io.Writer) error

// A theatre is a gateway, the admin's chat with it, and the terminal on which that is shown.
type theatre struct {
	out   io.Writer
	stage *stage.Stage
	seat  telegram.Seat
	shown int // of the bot's messages
}

type scene func(context.Context) error

// perform starts the gateway and plays scenes. The script stands in for a model. It must go
// by the turn so far, as a real one would, so that a repeated request gets the same reply.
func (t *theatre) perform(ctx context.Context, binary string, script func(model.Request) model.Reply, scenes ...scene) error {
	dir, err := os.MkdirTemp("", "clawgate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if t.stage, err = stage.New(binary, dir, telegram.New(telegram.Options{}), model.New(script)); err != nil {
		return err
	}
	defer t.stage.Close()
	t.seat = t.stage.Telegram.Direct(telegram.User{ID: stage.Admin, Name: "You"})
	t.narrate("This is the real gateway, as a process of its own, on a temporary data directory.\n" +
		"Telegram is an emulator, and the model is scripted: it is not an AI. Nothing leaves this machine.")
	if err := t.stage.Start(); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, scene := range scenes {
		if err := scene(ctx); err != nil {
			return fmt.Errorf("the demo stopped: %w\nThe gateway's log:\n%s", err, t.stage.Log())
		}
	}
	t.narrate("For a real model and bot, run `clawgate gateway`.")
	return nil
}

func call(tool string, args map[string]any) model.Reply {
	return model.Reply{Calls: []model.Call{model.Tool(tool, args)}}
}

// results returns those of the tools that a request's turn has called.
func results(r model.Request) (all []string) {
	for _, m := range r.Open() {
		if m.Role == "tool" {
			all = append(all, m.Text)
		}
	}
	return all
}

// exchange returns the scene in which the person says something and the bot answers.
func (t *theatre) exchange(words string) scene {
	return func(ctx context.Context) error {
		t.say(words)
		_, err := t.await(ctx)
		return err
	}
}

func (t *theatre) say(words string) {
	t.print("You", words)
	t.seat.Say(words)
}

func (t *theatre) restart(ctx context.Context, when string) error {
	// A kill between a send and its record would repeat that message, and muddle the story.
	for {
		if totals, err := store.Inspect(t.stage.Dir); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if totals.Pending == 0 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	pid := t.stage.PID()
	t.stage.Kill()
	if err := t.stage.Start(); err != nil {
		return err
	}
	t.narrate(fmt.Sprintf("kill -9 %d, %s. Started again as process %d.", pid, when, t.stage.PID()))
	return nil
}

// await prints the bot's next message.
func (t *theatre) await(ctx context.Context) (telegram.Message, error) {
	if err := t.stage.Telegram.Wait(ctx, func() bool { return len(t.seat.Messages()) > t.shown }); err != nil {
		return telegram.Message{}, err
	}
	m := t.seat.Messages()[t.shown]
	t.shown++
	var buttons []string
	for _, button := range slices.Concat(m.Buttons...) {
		buttons = append(buttons, "[ "+button.Label+" ]")
	}
	t.print("Bot", strings.TrimSpace(m.Text+"\n"+strings.Join(buttons, " ")))
	return m, nil
}

// awaitEdit prints the bot's last message again, once it has been edited to hold some text.
func (t *theatre) awaitEdit(ctx context.Context, text string) error {
	last := func() string { return t.seat.Messages()[t.shown-1].Text }
	if err := t.stage.Telegram.Wait(ctx, func() bool { return strings.Contains(last(), text) }); err != nil {
		return err
	}
	t.print("Bot", "(the same message, edited)\n"+last())
	return nil
}

// pressNext waits for the bot's next message, does what is to happen meanwhile, and presses its first button.
func (t *theatre) pressNext(meanwhile ...scene) scene {
	return func(ctx context.Context) error {
		m, err := t.await(ctx)
		for _, scene := range meanwhile {
			err = cmp.Or(err, scene(ctx))
		}
		if err != nil || len(m.Buttons) == 0 {
			return cmp.Or(err, fmt.Errorf("the message %q has no buttons", m.Text))
		}
		t.print("You", "(press "+m.Buttons[0][0].Label+")")
		t.seat.Press(m, 0)
		return nil
	}
}

// read returns a file in the chat's workspace, below the root of an agent.
func (t *theatre) read(root, name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(filepath.Dir(gateway.Workspaces(t.stage.Dir)), root, fmt.Sprint("telegram-", stage.Admin), name))
	return string(content), err
}

func (t *theatre) print(who, words string) {
	fmt.Fprintf(t.out, "  %s │ %s\n\n", who, strings.ReplaceAll(words, "\n", "\n      │ "))
}

func (t *theatre) narrate(words string) { fmt.Fprintf(t.out, "%s\n\n", words) }
