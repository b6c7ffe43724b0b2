package feishu

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/wire"
)

// Send posts a message or a file. Within an hour, a part that is sent again shows once.
func (c *Channel) Send(ctx context.Context, to bus.Place, part channels.Part) (id bus.MessageID, err error) {
	if part.Preview {
		id, err = c.startPreview(ctx, to, part)
		return id, classifyExtra(err)
	}
	if part.File != nil {
		file, err := c.upload(ctx, part)
		if err != nil {
			return "", classifyExtra(err)
		}
		if id, err = c.post(ctx, to, part, file); err != nil || part.Text.Plain == "" {
			return id, c.outcome(err)
		}
	}
	err = c.inAnyForm(part, to, len(part.Buttons)+len(part.Text.Spans) > 0, func(f form) (err error) {
		id, err = c.post(ctx, to, part, f)
		return err
	})
	return id, c.outcome(err)
}

// outcome classifies how a send ended.
func (c *Channel) outcome(err error) error {
	if e, ok := errors.AsType[*apiError](err); ok {
		c.log.Debug("a send was refused", "error", err, "log_id", e.logID)
	}
	return classify(err)
}

// inAnyForm tries a part as a card if asked to, then as a post, then as text, until one is taken.
func (c *Channel) inAnyForm(part channels.Part, to bus.Place, asCard bool, try func(form) error) error {
	if asCard && !c.refusedCards.Contains(digest(part)) {
		err := try(cardForm(part, to, false))
		if !c.refusesCard(part, err) {
			return err
		}
	}
	if err := try(postForm(part.Text)); !says(err, formRefused...) {
		return err
	}
	return try(textForm(part.Text))
}

// refusesCard reports whether err is a refusal of a part's card, and sees to it that the card is not tried again.
func (c *Channel) refusesCard(part channels.Part, err error) bool {
	if !says(err, formRefused...) {
		return false
	}
	c.log.Debug("a card was refused", "error", err)
	c.refusedCards.Add(digest(part), "")
	return true
}

func digest(part channels.Part) string {
	sum := sha256.Sum256([]byte(part.Key + part.Text.Plain))
	return string(sum[:])
}

// post sends one message: as a reply if there is anything left to reply to, and else to the chat.
func (c *Channel) post(ctx context.Context, to bus.Place, part channels.Part, f form) (bus.MessageID, error) {
	var sent struct {
		ID bus.MessageID `json:"message_id"`
	}
	body := object{"msg_type": f.kind, "content": f.content}
	if part.Key != "" {
		body["uuid"] = part.Key + "-" + f.kind // other content needs another
	}
	r := request{doing: "send a message", method: http.MethodPost, body: body}
	reply := func(target string) (settled bool, err error) {
		r.path = messagePath(target) + "/reply"
		err = c.api.call(ctx, r, &sent)
		return !says(err, slices.Concat(messageGone, noThreadReply)...), err
	}
	if part.ReplyTo != "" {
		if settled, err := reply(messageOf(part.ReplyTo)); settled {
			return sent.ID, err
		}
	}
	if to.Thread != "" {
		anchors, err := c.anchorsIn(to.Thread)
		if err != nil {
			return "", err
		}
		for _, anchor := range slices.DeleteFunc(anchors, func(id string) bool { return id == string(part.ReplyTo) }) {
			if settled, err := reply(anchor); settled { // a reply to a message in a topic stays in it
				return sent.ID, err
			}
		}
	}
	r.path, r.query, body["receive_id"] = messagesPath, url.Values{"receive_id_type": {"chat_id"}}, to.Chat
	if isPerson(to.Chat) {
		r.query.Set("receive_id_type", "open_id")
	}
	err := c.api.call(ctx, r, &sent)
	return sent.ID, err
}

// messageOf returns the platform's id for a message, which in a streamed preview's id is followed by more.
func messageOf(id bus.MessageID) string {
	message, _, _ := strings.Cut(string(id), "/")
	return message
}

// Edit replaces a message's text and buttons.
func (c *Channel) Edit(ctx context.Context, in bus.Place, id bus.MessageID, part channels.Part) error {
	if s := c.streamOf(id); s != nil {
		return classifyExtra(c.update(ctx, s, in, part))
	}
	// A prompt's id must be the one that a reply to it names, so it cannot tell
	// which form the prompt took. The wrong forms are refused.
	return classifyExtra(c.inAnyForm(part, in, true, func(f form) error {
		r := request{doing: "edit a message", method: http.MethodPatch, path: messagePath(string(id)), body: object{"content": f.content}}
		if f.kind != cardKind {
			r.method, r.body = http.MethodPut, object{"msg_type": f.kind, "content": f.content}
		}
		return c.api.call(ctx, r, nil)
	}))
}

// Delete recalls a message.
func (c *Channel) Delete(ctx context.Context, _ bus.Place, id bus.MessageID) error {
	c.streams.Delete(id)
	err := c.api.call(ctx, request{doing: "recall a message", method: http.MethodDelete, path: messagePath(messageOf(id))}, nil)
	if says(err, messageGone...) {
		return nil
	}
	return classifyExtra(err)
}

// React marks a message with the Typing emoji.
func (c *Channel) React(ctx context.Context, _ bus.Place, id bus.MessageID) (undo func(context.Context) error, err error) {
	if c.noReactions.holds() {
		return nil, wire.Refused("the app lacks the scope for reactions")
	}
	var reaction struct {
		ID string `json:"reaction_id"`
	}
	path := messagePath(string(id)) + "/reactions"
	err = c.api.call(ctx, request{doing: "add a reaction", method: http.MethodPost, path: path, body: object{"reaction_type": object{"emoji_type": "Typing"}}}, &reaction)
	if c.noReactions.learn(err); err != nil {
		return nil, classifyExtra(err)
	}
	return func(ctx context.Context) error {
		return classifyExtra(c.api.call(ctx, request{doing: "remove a reaction", method: http.MethodDelete, path: path + "/" + segment(reaction.ID)}, nil))
	}, nil
}
