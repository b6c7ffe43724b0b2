package xiaoyi

import (
	"context"
	"time"

	"github.com/clawgate/clawgate/channels"
)

// probeTime is how long a socket is watched for Xiaoyi's other way of refusing keys, which is to close it.
const probeTime = 2 * time.Second

// Probe opens a socket and says nothing on it. It does not while a gateway has one, as sockets of one agent may evict each other.
func (c *Channel) Probe(ctx context.Context, inUse bool) (found channels.Findings, _ error) {
	if inUse {
		return channels.Findings{Summary: "the keys were not tried, since the gateway holds the agent's socket"}, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, header, err := c.dial(ctx, c.links[0])
	if err != nil {
		return found, err
	}
	defer conn.Close()
	began := time.Now()
	_ = conn.SetReadDeadline(began.Add(probeTime)) // it only stores the time
	if _, _, err := conn.NextReader(); err != nil && time.Since(began) < probeTime {
		return found, c.links[0].closedAtOnce(c.scrub(err, header))
	}
	return channels.Findings{Summary: "the keys were accepted"}, nil
}
