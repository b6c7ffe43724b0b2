package maixcam

import (
	"context"
	"fmt"

	"github.com/clawgate/clawgate/channels"
)

// Probe sees whether the port can be opened, unless a gateway has it.
func (c *Channel) Probe(_ context.Context, inUse bool) (found channels.Findings, _ error) {
	found.Summary = "cameras connect to " + c.config.listen()
	if inUse {
		return found, nil
	}
	listener, err := c.listen("tcp", c.config.listen())
	if err != nil {
		return found, fmt.Errorf("the cameras' port cannot be opened; stop the program that has it, or change listen: %w", err)
	}
	return found, listener.Close()
}
