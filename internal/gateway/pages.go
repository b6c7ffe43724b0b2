package gateway

import "github.com/clawgate/clawgate/console/web"

// pages returns the console's pages of settings and data. It is called at the console's first request.
func (g *Gateway) pages() []web.Area { return append(g.setupPages(), g.recordPages()...) }
