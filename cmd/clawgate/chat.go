package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/store"
)

// A chat is one conversation at the terminal.
type chat struct {
	link         *link
	conversation string
	continued    bool
	screen       *screen
	keys         *keyboard // nil without a terminal

	// approvals holds the buttons of those that are open.
	approvals     [][]bus.Button
	asked, failed bool
}

// newChat continues a conversation, or starts one if none is named.
func newChat(l *link, conversation string, debug bool) *chat {
	c := &chat{link: l, conversation: conversation, continued: conversation != "", screen: newScreen(debug)}
	if !c.continued {
		c.conversation = strings.ToLower(rand.Text()[:8])
	}
	if interactive() {
		c.keys = new(newKeyboard())
	}
	return c
}

// run sends one message, or else as many as the person types.
func (c *chat) run(ctx context.Context, message string) error {
	var err error
	if message != "" {
		err = c.once(ctx, message)
	} else {
		err = c.converse(ctx)
	}
	if c.asked {
		c.screen.aside(fmt.Sprintf("The question stays open. Answer with: clawgate agent -c %s -m ANSWER", c.conversation))
	} else if c.keys != nil || errors.Is(err, control.ErrCutOff) {
		c.screen.aside("To continue this conversation: clawgate agent -c " + c.conversation)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case c.failed && (message != "" || c.keys == nil):
		return errReported
	}
	return nil
}

func (c *chat) once(ctx context.Context, message string) error {
	err := c.say(ctx, message)
	for err == nil && c.asked && c.keys != nil {
		if message, err = c.keys.line("> "); err == nil && message != "" {
			err = c.say(ctx, message)
		}
	}
	return err
}

func (c *chat) converse(ctx context.Context) error {
	next := pipedLines()
	if c.keys != nil {
		c.screen.aside("Type a message, or /help. Ctrl-C stops a turn; Ctrl-D leaves.")
		next = func() (string, error) { return c.keys.line("> ") }
		if c.continued { // to show what is owed or waiting before anything is typed
			if err := c.say(ctx, "/status"); err != nil {
				return err
			}
		}
	}
	for {
		message, err := next()
		if err == nil && message != "" {
			err = c.say(ctx, message)
		}
		if err != nil {
			return err
		}
	}
}

func pipedLines() func() (string, error) {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, control.MaxMessage+len("\r\n"))
	return func() (string, error) {
		if lines.Scan() {
			return strings.TrimSpace(lines.Text()), nil
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return "", control.ErrTooLong
		}
		return "", cmp.Or(lines.Err(), io.EOF)
	}
}

// say sends a message, and sees to the approvals that follow from it.
func (c *chat) say(ctx context.Context, message string) error {
	c.asked = false
	err := c.exchange(ctx, control.Input{Text: message})
	for err == nil && len(c.approvals) > 0 {
		buttons := c.approvals[0]
		c.approvals = c.approvals[1:]
		err = c.exchange(ctx, c.decide(buttons))
	}
	return err
}

// decide asks about an approval, whose first button approves and whose last rejects.
func (c *chat) decide(buttons []bus.Button) control.Input {
	reject := control.Input{Press: buttons[len(buttons)-1].Data}
	if c.keys == nil {
		c.screen.aside("There is no terminal to ask, so this counts as rejected.")
		return reject
	}
	for {
		answer, err := c.keys.freshLine("Approve? [y/N] ")
		if err != nil {
			answer = "/stop"
		}
		switch word, _, _ := strings.Cut(strings.ToLower(answer), " "); {
		case strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"):
			return control.Input{Press: buttons[0].Data}
		case word == "/approve" || word == "/reject": // as the request itself offers
			return control.Input{Text: answer}
		case word == "" || word == "n" || word == "no":
			return reject
		case word == "/stop":
			c.failed = true
			return control.Input{Text: "/stop"}
		}
		c.screen.aside("Type y to approve or n to reject. Ctrl-C stops the turn.")
	}
}

// exchange shows what an input leads to. Ctrl-C stops the turn, not the program.
func (c *chat) exchange(ctx context.Context, in control.Input) error {
	in.Conversation = c.conversation
	listening, stop := signal.NotifyContext(ctx, os.Interrupt)
	release := func() {}
	if c.keys != nil {
		release = c.keys.hold()
	}
	err := c.link.say(listening, in, c.show)
	interrupted := listening.Err() != nil
	release()
	stop()
	if interrupted {
		if c.keys == nil {
			c.screen.open = os.Stderr // a terminal has echoed ^C
		}
		c.approvals, c.asked, c.failed = nil, false, true
		err = c.link.say(ctx, control.Input{Conversation: c.conversation, Text: "/stop"}, c.show)
	}
	c.screen.endLine()
	return err
}

func (c *chat) show(frame control.Frame) {
	if frame.Event != nil {
		c.screen.event(*frame.Event)
		return
	}
	c.screen.message(*frame.Message)
	switch frame.Message.Kind {
	case store.OutboundApproval:
		c.approvals = append(c.approvals, frame.Message.Buttons)
	case store.OutboundQuestion:
		c.asked = true
	case store.OutboundFailure:
		c.failed = true
	}
}
