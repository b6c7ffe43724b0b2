package xiaoyi

import (
	"slices"
	"time"
)

const (
	unstoredKept = 32
	// unstoredLife is ample for a notice, which is sent at once or not at all.
	unstoredLife = 10 * time.Second
)

// An unstored task is one whose message the sink did not keep, and which is
// remembered only so that the notice saying why has somewhere to go.
type unstored struct {
	task
	// waiting says that storing failed and will be tried again. Otherwise the sender is a stranger.
	waiting bool
}

// keepUnstored, like dropUnstored, is called with storing held.
func (c *Channel) keepUnstored(u unstored) {
	c.unstored = append(c.unstored[max(len(c.unstored)-unstoredKept+1, 0):], u)
}

func (c *Channel) dropUnstored(session string) (u unstored) {
	if i := slices.IndexFunc(c.unstored, func(u unstored) bool { return u.Session == session }); i >= 0 {
		u = c.unstored[i]
		c.unstored = slices.Delete(c.unstored, i, i+1)
	}
	return u
}

// takeUnstored waits for the attempt to store that is under way, and returns the session's unstored task.
func (c *Channel) takeUnstored(session string) (unstored, bool) {
	c.storing.Lock()
	defer c.storing.Unlock()
	u := c.dropUnstored(session)
	return u, time.Since(time.UnixMilli(u.Opened)) < unstoredLife
}
