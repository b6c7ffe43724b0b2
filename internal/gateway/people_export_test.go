package gateway

import "github.com/clawgate/clawgate/bus"

// Bus lets a story do what the CLI and the console do.
func (g *Gateway) Bus() *bus.Bus { return g.bus }
