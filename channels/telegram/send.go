package telegram

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/channels/wire"
)

const (
	// noPreviews keeps Telegram from fetching a link, which would deliver
	// whatever a misled model had put in its URL.
	noPreviews = `{"is_disabled":true}`
	// generalTopic is the first topic of a forum. Its messages carry no thread id
	// and sends must not, yet typing shows there only with this one.
	generalTopic = "1"
)

// Send posts a message or a file. The id is empty if Telegram gave none.
func (c *Channel) Send(ctx context.Context, to bus.Place, part channels.Part) (bus.MessageID, error) {
	p := addressed(to)
	if id, err := strconv.ParseInt(string(part.ReplyTo), 10, 32); err == nil {
		p["reply_parameters"] = `{"message_id":` + decimal(id) + `,"allow_sending_without_reply":true}`
	}
	if len(part.Buttons) > 0 {
		p["reply_markup"] = keyboard(part.Buttons)
	}
	if part.File != nil {
		textCaption.put(p, part.Text)
		return c.upload(ctx, p, *part.File)
	}
	textBody.put(p, part.Text)
	p["link_preview_options"] = noPreviews
	return sent(c.api.call(ctx, "sendMessage", p))
}

// sent reads the outcome of a send.
func sent(result json.RawMessage, err error) (bus.MessageID, error) {
	var posted struct {
		ID int64 `json:"message_id"`
	}
	// An odd result is no failure: the message is out, and another attempt would repeat it.
	if err != nil || json.Unmarshal(result, &posted) != nil || posted.ID == 0 {
		return "", classify(err)
	}
	return bus.MessageID(decimal(posted.ID)), nil
}

// Edit replaces the text and buttons of a text message.
func (c *Channel) Edit(ctx context.Context, in bus.Place, id bus.MessageID, part channels.Part) error {
	p := params{"chat_id": in.Chat, "message_id": string(id), "link_preview_options": noPreviews, "reply_markup": keyboard(part.Buttons)}
	textBody.put(p, part.Text)
	_, err := c.api.call(ctx, "editMessageText", p)
	if says(err, http.StatusBadRequest, "not modified") {
		return nil
	}
	return classify(err)
}

// Delete removes a message, which Telegram allows for 48 hours.
func (c *Channel) Delete(ctx context.Context, in bus.Place, id bus.MessageID) error {
	_, err := c.api.call(ctx, "deleteMessage", params{"chat_id": in.Chat, "message_id": string(id)})
	if says(err, http.StatusBadRequest, "to delete not found") {
		return nil
	}
	return classify(err)
}

// Typing shows the typing indicator.
func (c *Channel) Typing(ctx context.Context, in bus.Place) error {
	if _, forum := c.forums.Load(in.Chat); forum && in.Thread == "" {
		in.Thread = generalTopic
	}
	p := addressed(in)
	p["action"] = "typing"
	_, err := c.api.call(ctx, "sendChatAction", p)
	return classify(err)
}

// Draft shows a preview for up to 30 seconds. Only direct chats have drafts.
func (c *Channel) Draft(ctx context.Context, in bus.Place, id int64, text markup.Text) error {
	if !in.Direct || c.noDrafts.Load() {
		return wire.Refused("drafts need a direct chat and a recent Bot API server")
	}
	p := addressed(in)
	p["draft_id"] = decimal(id)
	textBody.put(p, text)
	_, err := c.api.call(ctx, "sendMessageDraft", p)
	if says(err, http.StatusNotFound) {
		c.noDrafts.Store(true)
		return wire.Refused("%w", err)
	}
	return classify(err)
}

func addressed(to bus.Place) params {
	p := params{"chat_id": to.Chat}
	p.AddNonEmpty("message_thread_id", to.Thread)
	return p
}
