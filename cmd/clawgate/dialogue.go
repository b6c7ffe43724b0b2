package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
)

// A dialogue puts questions to a person at the terminal. Ctrl-C and Ctrl-D end it with [io.EOF].
type dialogue struct{ keys keyboard }

func newDialogue() dialogue {
	keys := newKeyboard()
	keys.editor.quitsAtOnce = true
	return dialogue{keys}
}

// remark prints a line for the operator, in which nothing that a server said is a control sequence.
func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Visible(fmt.Sprintf(format, args...)))
}

// A question has an answer that Enter keeps.
type question struct {
	text, kept string
	secret     bool
	// check says why an answer will not do. Nil takes any.
	check func(answer string) error
}

// ask repeats a question until it has an answer that will do.
func (d dialogue) ask(q question) (string, error) {
	read, prompt, shown := d.keys.line, q.text, q.kept
	if q.secret {
		if read, prompt = d.keys.secret, prompt+" (hidden)"; shown != "" && !strings.HasPrefix(shown, "${") {
			shown = "the present one"
		}
	}
	if shown != "" {
		prompt += " [" + shown + "]"
	}
	for {
		answer, err := read(prompt + ": ")
		if answer = cmp.Or(answer, q.kept); err != nil || q.check == nil {
			return answer, err
		}
		if err = q.check(answer); err == nil {
			return answer, nil
		}
		remark("That will not work: %v", err)
	}
}

// An option is a line of a menu.
type option struct{ name, about string }

// choose shows a menu, and returns the index of the option that is given by its number or
// the start of its name. Enter takes the one named kept, which if there is none gives -1.
func (d dialogue) choose(prompt string, options []option, kept string) (chosen int, _ error) {
	for i, o := range options {
		remark("%s", strings.TrimRight(fmt.Sprintf("%3d  %-15s %s", i+1, o.name, o.about), " "))
	}
	_, err := d.ask(question{text: prompt, kept: kept, check: func(answer string) error {
		if chosen = pick(options, answer); chosen < 0 && answer != kept {
			return fmt.Errorf("type a number from 1 to %d, or a name", len(options))
		}
		return nil
	}})
	return chosen, err
}

func pick(options []option, answer string) int {
	if n, err := strconv.Atoi(answer); err == nil && 1 <= n && n <= len(options) {
		return n - 1
	}
	found, matches := -1, 0
	for i, o := range options {
		if strings.EqualFold(o.name, answer) {
			return i
		}
		if strings.HasPrefix(o.name, strings.ToLower(answer)) {
			found, matches = i, matches+1
		}
	}
	if matches != 1 {
		return -1
	}
	return found
}

// errSkipped means that the person wants a part of the settings left as it was.
var errSkipped = errors.New("skipped")

// untilItWorks repeats ask until its answers pass a live test, or the person keeps or skips them.
// ask is given the last test's failure.
func (d dialogue) untilItWorks(ctx context.Context, ask func(failure error) error, test func() error) error {
	for failure := error(nil); ; {
		if err := ask(failure); err != nil {
			return err
		}
		if failure = test(); failure == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		remark("That does not work: %v", failure)
		answer, err := d.keys.freshLine("Enter tries again, k keeps it as it is, and s skips it: ")
		switch answer = strings.ToLower(answer); {
		case err != nil || answer == "k" || answer == "keep":
			return err
		case answer == "s" || answer == "skip":
			return errSkipped
		}
	}
}
