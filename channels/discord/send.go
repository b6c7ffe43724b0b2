package discord

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/text"
)

const maxRows, buttonsPerRow, maxLabel = 5, 5, 80

// A post is the body of a send, an edit or an interaction's answer.
type post struct {
	Content string `json:"content"`
	// Rows is never left out, as an edit would then keep the old buttons.
	Rows  []row                  `json:"components"`
	Flags discordgo.MessageFlags `json:"flags"`
	// Pings always allows none. Without it, every mention in Content would ping.
	Pings struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
	Nonce        string     `json:"nonce,omitempty"`
	EnforceNonce bool       `json:"enforce_nonce,omitempty"`
	ReplyTo      *reference `json:"message_reference,omitempty"`
}

type reference struct {
	MessageID       string `json:"message_id"`
	FailIfNotExists bool   `json:"fail_if_not_exists"`
}

type row struct {
	Type    discordgo.ComponentType `json:"type"`
	Buttons []button                `json:"components"`
}

type button struct {
	Type  discordgo.ComponentType `json:"type"`
	Style discordgo.ButtonStyle   `json:"style"`
	Label string                  `json:"label"`
	Data  string                  `json:"custom_id"`
}

// newPost turns link previews off, since fetching one would hand whatever is in
// its URL to its host. Choices for which there is no button left can still be typed.
func newPost(t markup.Text, choices []bus.Button) post {
	p := post{Content: write(t), Rows: []row{}, Flags: discordgo.MessageFlagsSuppressEmbeds}
	for chunk := range slices.Chunk(choices[:min(len(choices), maxRows*buttonsPerRow)], buttonsPerRow) {
		r := row{Type: discordgo.ActionsRowComponent}
		for _, choice := range chunk {
			r.Buttons = append(r.Buttons, button{discordgo.ButtonComponent, discordgo.SecondaryButton, text.Excerpt(choice.Label, maxLabel-1), choice.Data})
		}
		p.Rows = append(p.Rows, r)
	}
	return p
}

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, to bus.Place, part channels.Part) (bus.MessageID, error) {
	p := newPost(part.Text, part.Buttons)
	p.Nonce, p.EnforceNonce = part.Key, part.Key != ""
	if in, id := locate(to, part.ReplyTo); id != "" && in == to {
		p.ReplyTo = &reference{MessageID: id}
	}
	var id string
	err := c.within(ctx, to, func(channelID string) (err error) {
		id, err = c.create(ctx, channelID, p, part.File)
		if p.ReplyTo != nil && says(err, discordgo.ErrCodeCannotReplyWithoutPermissionToReadMessageHistory, discordgo.ErrCodeInvalidFormBody) {
			p.ReplyTo = nil
			id, err = c.create(ctx, channelID, p, part.File)
		}
		return err
	})
	switch {
	case err == nil:
		return messageID(to, id), nil
	case p.EnforceNonce && says(err, discordgo.ErrCodeUnknownMessage): // an earlier attempt arrived, and has been deleted
		return "", nil
	}
	return "", explainSend(err, to, part)
}

func (c *Channel) create(ctx context.Context, channelID string, p post, file *bus.File) (id string, err error) {
	var sent struct {
		ID string `json:"id"`
	}
	send := call{doing: "send a message", scope: channelID, method: http.MethodPost, endpoint: discordgo.EndpointChannelMessages(channelID), body: p, into: &sent}
	if file != nil {
		content, err := wire.OpenFile(*file)
		if err != nil {
			return "", err
		}
		defer content.Close()
		send.file = upload(file.Name, content)
	}
	_, err = c.api.do(ctx, send)
	return sent.ID, err
}

// explainSend names the permission that is missing. It also keeps a chat's other
// messages from waiting behind a file, or a thread, that alone is barred.
func explainSend(err error, to bus.Place, part channels.Part) error {
	if lacksPermission(err) {
		needed := "Send Messages (or Send Messages in Threads)"
		if part.File != nil {
			needed += ", and Attach Files"
		}
		err = fmt.Errorf("%w: in channel %s the bot needs the permissions View Channel, %s", err, to.Chat, needed)
	}
	failure := channels.FailureOf(err)
	if failure == channels.Unreachable && (to.Thread != "" || part.File != nil && says(err, discordgo.ErrCodeMissingPermissions)) {
		failure = channels.Refused
	} else if !lacksPermission(err) {
		return err
	}
	return &channels.SendError{Failure: failure, Denied: lacksPermission(err), Err: err}
}

// within calls act with the id of the Discord channel that a place is. A chat
// that has never written may be a user although it is not marked as direct.
func (c *Channel) within(ctx context.Context, place bus.Place, act func(channelID string) error) error {
	switch {
	case number(place.Chat) == 0 || place.Thread != "" && number(place.Thread) == 0:
		return wire.Refused("that is not the id of a Discord user or channel")
	case place.Thread != "":
		return act(place.Thread)
	case !place.Direct && c.directory.knownDirect(place.Chat) == "":
		if err := act(place.Chat); !says(err, discordgo.ErrCodeUnknownChannel) {
			return err
		}
	}
	channelID, err := c.directory.direct(ctx, place.Chat)
	if isFinal(err) {
		return &channels.SendError{Failure: channels.Unreachable, Err: fmt.Errorf("the bot knows no channel or user with this id: %w", err)}
	} else if err != nil {
		return err
	}
	return act(channelID)
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, in bus.Place, id bus.MessageID, part channels.Part) error {
	err := c.change(ctx, in, id, call{doing: "edit a message", method: http.MethodPatch, body: newPost(part.Text, part.Buttons)})
	if isFinal(err) {
		return wire.Refused("%w", err) // whether the chat can be reached is for a send to find out
	}
	return err
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, in bus.Place, id bus.MessageID) error {
	err := c.change(ctx, in, id, call{doing: "delete a message", method: http.MethodDelete})
	if says(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel) {
		return nil
	}
	return err
}

func (c *Channel) change(ctx context.Context, in bus.Place, id bus.MessageID, change call) error {
	in, bare := locate(in, id)
	if number(bare) == 0 {
		return wire.Refused("that is not the id of a Discord message")
	}
	return c.within(ctx, in, func(channelID string) error {
		change.scope, change.endpoint = channelID, discordgo.EndpointChannelMessage(channelID, bare)
		_, err := c.api.do(ctx, change)
		return err
	})
}

// Typing implements [channels.Typist].
func (c *Channel) Typing(ctx context.Context, in bus.Place) error {
	return c.within(ctx, in, func(channelID string) error {
		_, err := c.api.do(ctx, call{doing: "show typing", scope: channelID, method: http.MethodPost, endpoint: discordgo.EndpointChannelTyping(channelID)})
		return err
	})
}
