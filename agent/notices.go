package agent

import (
	"slices"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

// missPicture has the sender told why a picture is not shown to the model, and
// returns the rest of the model's note. A program is told by the model alone.
func (t *turn) missPicture(notice string) string {
	if t.isChild() || t.ByDevice() || t.Conversation.Chat.Channel == store.APIChannel {
		return "Tell the sender so."
	}
	t.unseen = notice
	return "The sender has been told."
}

// addNotices completes a step's change with what the chat could not tell from the answer.
func (t *turn) addNotices(change *bus.Change) {
	if len(change.Steps) == 0 { // the step will be taken again, or has failed before the model
		return
	}
	notify := func(notice string) {
		change.Send = slices.Insert(change.Send, 0, bus.Outbound{Kind: store.OutboundNotice, Text: notice})
	}
	if t.unseen != "" {
		notify(t.unseen)
		t.unseen = ""
	}
	if chosen := t.Conversation.Model; chosen != "" && t.Models[chosen] == nil && t.model != nil && len(t.Steps) == 0 && !t.isChild() {
		change.LostModel = chosen
		notify(t.say("The model chosen here, %s, is no longer in the settings, so I am using %s. An admin can choose with /model.",
			text.Literal(chosen), text.Literal(t.model.Name())))
	}
}
