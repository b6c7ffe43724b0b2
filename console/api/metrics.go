package api

import "bytes"

// sendMetrics takes any token, so that Prometheus need not hold an admin's. The page names nobody.
func (c *call) sendMetrics() error {
	page, err := c.Metrics()
	if err != nil {
		return err
	}
	return c.sendBytes("text/plain; version=0.0.4; charset=utf-8", bytes.NewReader(page))
}
