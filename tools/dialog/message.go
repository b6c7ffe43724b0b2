package dialog

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

//go:embed message.md
var messageDescription string

// messageTool is Replayable, since the loop commits the message with the call's result.
func messageTool() *tools.Tool {
	return tools.New(tools.Tool{Name: "message", Description: messageDescription, Reach: tools.Local, Replayable: true}, messageArgs{}, send)
}

type messageArgs struct {
	Content string `json:"content" alias:"text,message"`
	Channel string `json:"channel,omitempty"`
	ChatID  string `json:"chat_id,omitempty"`
}

func (a *messageArgs) Address(scope tools.Scope) (tools.Chat, error) {
	a.Channel, a.ChatID = strings.ToLower(strings.TrimSpace(a.Channel)), strings.TrimSpace(a.ChatID)
	if channel, id, ok := strings.Cut(a.ChatID, ":"); ok && cmp.Or(a.Channel, channel) == channel { // as people are named in prompts
		a.Channel, a.ChatID = channel, id
	}
	if a.Channel = cmp.Or(a.Channel, scope.Chat.Channel); a.Channel == scope.Chat.Channel {
		a.ChatID = cmp.Or(a.ChatID, scope.Chat.ID)
	}
	to := tools.Chat{Channel: a.Channel, ID: a.ChatID}
	switch {
	case blank(a.Content):
		return to, errors.New("content is empty")
	case to == scope.Chat:
	case !slices.Contains(scope.Channels, to.Channel):
		return to, fmt.Errorf("channel must be one of %s", strings.Join(scope.Channels, ", "))
	case to.ID == "" || len(to.ID) > 128 || strings.ContainsAny(to.ID, " /\\?#\n"):
		return to, errors.New("chat_id must be the id of a chat or person on that channel")
	}
	return to, nil
}

func send(_ context.Context, _ tools.Env, a messageArgs) (tools.Result, error) {
	return tools.Result{
		Text:    "Queued for delivery.",
		Message: &tools.Message{To: tools.Chat{Channel: a.Channel, ID: a.ChatID}, Text: a.Content},
	}, nil
}
