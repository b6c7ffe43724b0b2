package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/clawgate/clawgate/bus"
)

const (
	channelName  = "cli"
	operatorName = "operator"
	// Operator is the person at the terminal.
	Operator bus.PersonID = channelName + ":" + operatorName
)

// A Terminal is the channel behind `clawgate agent`: one direct chat, with a
// thread for each conversation. Its messages wait in the outbox until a client
// comes for them, so closing the terminal loses nothing.
type Terminal struct {
	*bus.Pickup
	outbox    bus.Outbox
	downloads string
}

// NewTerminal attaches the terminal to a bus. Files that the agent sends go to the downloads folder.
func NewTerminal(b *bus.Bus, downloads string) *Terminal {
	t := &Terminal{b.NewPickup(), b.Outbox(), downloads}
	b.Attach(channelName, t)
	return t
}

// Download implements [bus.Port].
func (t *Terminal) Download(context.Context, bus.Attachment, func(io.Reader) error) error {
	return errors.New("the terminal takes no attachments")
}

// exchange stores an input, and then emits what happens in its conversation until that is at rest.
func (t *Terminal) exchange(ctx context.Context, in Input, emit func(Frame) error) error {
	reader, err := t.Say(bus.Inbound{
		Key: in.Key, Place: bus.Place{Channel: channelName, Chat: operatorName, Direct: true, Thread: in.Conversation},
		Sender:  bus.Sender{ID: operatorName, Name: operatorName},
		Message: bus.Message{Text: in.Text, SentAt: time.Now()}, Press: in.Press,
	})
	if err != nil {
		return fmt.Errorf("store a message: %w", err)
	}
	defer reader.Close()
	for {
		news, err := reader.Next(ctx)
		if err == nil {
			err = t.show(ctx, news, emit)
		}
		if err != nil {
			return err
		}
		if news.Resting {
			return emit(Frame{Done: true})
		}
	}
}

func (t *Terminal) show(ctx context.Context, news bus.News, emit func(Frame) error) (err error) {
	for _, event := range news.Events {
		if err := emit(Frame{Event: &event}); err != nil {
			return err
		}
	}
	for _, o := range news.Messages {
		message := Message{Kind: o.Kind, Text: o.Text, Buttons: o.Buttons}
		if o.File != nil {
			if message.File, err = t.keep(o); err != nil {
				return err
			}
		}
		if err := emit(Frame{Message: &message}); err != nil {
			return err
		}
		if err := t.outbox.Advance(ctx, o, "", true, nil); err != nil {
			return err
		}
	}
	return nil
}

// keep moves a sent file out of the spool. If it is already in place, an earlier attempt moved it.
func (t *Terminal) keep(o *bus.Outbound) (string, error) {
	path := filepath.Join(t.downloads, strconv.FormatInt(int64(o.ID), 10), o.File.Name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.Rename(o.File.Path, path)
}
