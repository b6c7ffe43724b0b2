// Package demo shows the real gateway at work, between emulators.
package demo

import (
	"cmp"
	"context"
	"errors"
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

const (
	patience = 30 * time.Second
	notebook = "packing.txt"
)

// Tour tells one story: a question, an approval, two kills, and the answer. It
// runs binary as a gateway on a temporary data directory, which it removes.
func Tour(ctx context.Context, binary string, out io.Writer) error {
	dir, err := os.MkdirTemp("", "clawgate-tour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t := &tour{out: out, thinking: make(chan struct{}, 1), goOn: make(chan struct{})}
	if t.stage, err = stage.New(binary, dir, telegram.New(telegram.Options{}), model.New(t.script)); err != nil {
		return err
	}
	defer t.stage.Close()
	t.seat = t.stage.Telegram.Direct(telegram.User{ID: stage.Admin, Name: "You"})

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, scene := range []func(context.Context) error{t.begin, t.answerQuestion, t.approveAcrossKill, t.killWhileThinking, t.end} {
		if err := scene(ctx); err != nil {
			return fmt.Errorf("the tour stopped: %w\nThe gateway's log:\n%s", err, t.stage.Log())
		}
	}
	return nil
}

type tour struct {
	out   io.Writer
	stage *stage.Stage
	seat  telegram.Seat
	shown int // of the bot's messages

	thinking chan struct{} // the model has been asked for its last reply
	goOn     chan struct{} // closed to let it give that
}

// script stands in for a model. It goes by the turn so far, as a real one would,
// so a repeated request gets the same reply.
func (t *tour) script(r model.Request) model.Reply {
	call := func(tool string, args map[string]any) model.Reply {
		return model.Reply{Calls: []model.Call{model.Tool(tool, args)}}
	}
	var results []string
	for _, m := range r.Open() {
		if m.Role == "tool" {
			results = append(results, m.Text)
		}
	}
	switch len(results) {
	case 0:
		return call("user_input", map[string]any{"question": "Where are you going?", "options": []string{"Mountains", "Seaside"}})
	case 1:
		return call("run_command", map[string]any{"command": "echo Boots for the " + results[0] + ">>" + notebook})
	case 2:
		return call("read_file", map[string]any{"path": notebook})
	}
	select {
	case t.thinking <- struct{}{}:
	default:
	}
	_, item, _ := strings.Cut(results[2], "\t") // after the line's number
	return model.Reply{Text: "Your list is started. It now reads: " + item, Hold: t.goOn}
}

func (t *tour) begin(context.Context) error {
	t.narrate("This is the real gateway, as a process of its own, on a temporary data directory.\n" +
		"Telegram is an emulator, and the model is scripted: it is not an AI. Nothing leaves this machine.")
	const request = "Start a packing list for my trip."
	t.print("You", request)
	t.seat.Say(request)
	return t.stage.Start()
}

func (t *tour) answerQuestion(ctx context.Context) error {
	question, err := t.await(ctx)
	if err != nil {
		return err
	}
	return t.press(question)
}

func (t *tour) approveAcrossKill(ctx context.Context) error {
	approval, err := t.await(ctx)
	if err != nil {
		return err
	}
	if err := t.restart(ctx, "with the approval still open"); err != nil {
		return err
	}
	return t.press(approval)
}

func (t *tour) killWhileThinking(ctx context.Context) error {
	select {
	case <-t.thinking:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := t.restart(ctx, "after the command ran, while the model is writing its answer"); err != nil {
		return err
	}
	close(t.goOn)
	_, err := t.await(ctx)
	return err
}

func (t *tour) end(context.Context) error {
	list, err := os.ReadFile(filepath.Join(gateway.Workspaces(t.stage.Dir), fmt.Sprint("telegram-", stage.Admin), notebook))
	if err != nil {
		return err
	}
	t.narrate(fmt.Sprintf("You sent the request once. Across two kills, times that the command ran: %d.\n"+
		"For a real model and bot, run `clawgate gateway`.", strings.Count(string(list), "Boots")))
	return nil
}

func (t *tour) restart(ctx context.Context, when string) error {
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
func (t *tour) await(ctx context.Context) (telegram.Message, error) {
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

func (t *tour) press(m telegram.Message) error {
	if len(m.Buttons) == 0 {
		return errors.New("the bot's message has no buttons")
	}
	t.print("You", "(press "+m.Buttons[0][0].Label+")")
	t.seat.Press(m, 0)
	return nil
}

func (t *tour) print(who, words string) {
	fmt.Fprintf(t.out, "  %s │ %s\n\n", who, strings.ReplaceAll(words, "\n", "\n      │ "))
}

func (t *tour) narrate(words string) { fmt.Fprintf(t.out, "%s\n\n", words) }
