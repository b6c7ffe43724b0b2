package discord

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/markup"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
)

// storePatience is how much of the 3 seconds within which an interaction must be answered is spent waiting for the store.
const storePatience = 1500 * time.Millisecond

// An interaction is the press of a button or the use of a slash command.
type interaction struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	Token     string                    `json:"token"`
	GuildID   string                    `json:"guild_id"`
	ChannelID string                    `json:"channel_id"`
	Member    *member                   `json:"member"` // in a server
	User      user                      `json:"user"`   // in a direct chat
	Data      struct {
		CustomID string `json:"custom_id"`
		Name     string `json:"name"`
		Options  []struct {
			Value any `json:"value"`
		} `json:"options"`
	} `json:"data"`
}

// typed returns a slash command as someone would type it, and nothing for a press.
func (i *interaction) typed() string {
	if i.Type != discordgo.InteractionApplicationCommand {
		return ""
	}
	words := []string{"/" + i.Data.Name}
	for _, option := range i.Data.Options {
		if value, ok := option.Value.(string); ok {
			words = append(words, value)
		}
	}
	return strings.Join(words, " ")
}

// takeInteraction stores an interaction in its turn, and answers it in time even if that has not come.
func (r *receiver) takeInteraction(ctx context.Context, i *interaction) {
	if i.Member != nil {
		i.User = i.Member.User
	}
	if isPress := i.Type == discordgo.InteractionMessageComponent && i.Data.CustomID != ""; !isPress && i.typed() == "" || i.User.ID == "" {
		return
	}
	outcome := make(chan error, 1)
	r.queue.add(ctx, laneOf(i.GuildID, i.ChannelID, i.User.ID), func(j *job) {
		outcome <- r.store(ctx, j, func() (bus.Inbound, error) { return r.readInteraction(ctx, i) })
	})
	r.errands.Go(func() {
		notice := r.env.Language.Say("I cannot act on that just now. If nothing happens soon, try again.")
		select {
		case err := <-outcome:
			if err == nil {
				notice = text.Head(i.typed(), 200) // the reply itself comes through the outbox
			}
		case <-time.After(storePatience):
		case <-ctx.Done():
			return
		}
		r.answer(ctx, i, notice)
	})
}

func (c *Channel) readInteraction(ctx context.Context, i *interaction) (bus.Inbound, error) {
	in, err := c.origin(ctx, i.GuildID, i.ChannelID, i.User, i.Member)
	in.Key, in.Press = c.botID+":interaction:"+i.ID, i.Data.CustomID
	if typed := i.typed(); typed != "" {
		in.Message = bus.Message{Text: typed, SentAt: timeOf(number(i.ID))}
	}
	return in, err
}

// answer shows a notice to the sender alone, or with none just stops their
// spinner. The interaction counts whether or not this works.
func (c *Channel) answer(ctx context.Context, i *interaction, notice string) {
	body := map[string]any{"type": discordgo.InteractionResponseDeferredMessageUpdate}
	if notice != "" {
		shown := newPost(markup.Text{Plain: notice}, nil)
		shown.Flags |= discordgo.MessageFlagsEphemeral
		body["type"], body["data"] = discordgo.InteractionResponseChannelMessageWithSource, shown
	}
	respond := call{doing: "answer an interaction", method: http.MethodPost, endpoint: discordgo.EndpointInteractionResponse(i.ID, i.Token), body: body, unlimited: true}
	if _, err := c.api.do(ctx, respond); err != nil {
		c.log.Debug("could not answer a Discord press or command", "error", secret.NewMasker(i.Token).Hide(err.Error()))
	}
}
