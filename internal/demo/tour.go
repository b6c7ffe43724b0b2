package demo

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

const notebook = "packing.txt"

// Tour is the [Demo] of a question, an approval, two kills, and the answer.
func Tour(ctx context.Context, binary string, out io.Writer) error {
	t := &tour{theatre: theatre{out: out}, thinking: make(chan struct{}, 1), goOn: make(chan struct{})}
	kill := func(ctx context.Context) error { return t.restart(ctx, "with the approval still open") }
	return t.perform(ctx, binary, t.script, t.begin, t.pressNext(), t.pressNext(kill), t.killWhileThinking, t.end)
}

type tour struct {
	theatre
	thinking chan struct{} // the model has been asked for its last reply
	goOn     chan struct{} // closed to let it give that
}

func (t *tour) script(r model.Request) model.Reply {
	results := results(r)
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
	t.say("Start a packing list for my trip.")
	return nil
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
	list, err := t.read(store.DefaultAgent, notebook)
	if err == nil {
		t.narrate(fmt.Sprintf("You sent the request once. Across two kills, times that the command ran: %d.", strings.Count(list, "Boots")))
	}
	return err
}
