package api

import (
	"cmp"
	"net/http"
	"os"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/store"
)

// emptyInbox hands over what a conversation was sent while no request waited for it, such as a reminder.
func (c *call) emptyInbox() error {
	var request struct {
		User  string `json:"user"`
		Agent string `json:"agent"`
	}
	if _, err := c.decode(&request); err != nil {
		return err
	}
	if request.User == "" {
		return invalid("user", "Only a user has an inbox.")
	}
	caller, err := c.caller(request.User)
	if err != nil {
		return err
	}
	agent, err := c.agent(caller, "agent", cmp.Or(request.Agent, store.DefaultAgent))
	if err != nil {
		return err
	}
	owed, _, err := c.Bus.Outbox().Collect(bus.PlaceOf(chatOf(caller), agent))
	if err != nil {
		return err
	}
	owed = owed[:min(len(owed), pageSize)]
	for _, o := range owed {
		if o.File != nil {
			_ = os.Chtimes(o.File.Path, time.Time{}, time.Now()) // its day begins now; fetching it shows any fault
		}
	}
	messages, err := c.messagesOf(owed)
	if err == nil {
		err = c.handOver(owed...)
	}
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, map[string]any{"messages": messages})
}
