package gateway

import (
	"github.com/clawgate/clawgate/agent/experience"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/console/jobs"
	"github.com/clawgate/clawgate/console/learned"
	"github.com/clawgate/clawgate/console/monitor"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/secret"
)

// recordPages returns those that show what the agents have kept and done.
func (g *Gateway) recordPages() []web.Area {
	mask := func() secret.Masker { return g.now().mask }
	return []web.Area{
		learned.Area(learned.Config{
			Bus: g.bus, Store: g.store, Agents: g.roster, Roots: roots(g.dir),
			Memory: func() *memory.Memory { return g.now().memory }, Journal: func() *experience.Journal { return g.now().journal },
		}),
		jobs.Area(jobs.Config{Bus: g.bus, Store: g.store, Agents: g.roster, Mask: mask}),
		monitor.Area(monitor.Config{Store: g.store, Agents: g.roster, Mask: mask}),
	}
}
