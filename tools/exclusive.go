package tools

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// writing holds, for each path that a call is changing, a channel that is closed when it has finished.
var writing sync.Map

// exclusively runs work while no other call writes to any of the call's paths. Children share
// a workspace, and of two edits or first appends at the same time one would be lost.
func (c *Call) exclusively(ctx context.Context, work func() (Result, error)) (Result, error) {
	var paths []string
	for _, access := range c.Paths {
		if access.Write && c.Reach != Host { // a command's folder is no file, and it may run for hours
			paths = append(paths, strings.ToLower(access.Path))
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		done := make(chan struct{})
		for other, busy := writing.LoadOrStore(path, done); busy; other, busy = writing.LoadOrStore(path, done) {
			select {
			case <-other.(chan struct{}):
			case <-ctx.Done():
				return Result{}, ctx.Err()
			}
		}
		defer close(done)
		defer writing.Delete(path)
		if c.env.Lock != nil {
			unlock, err := c.env.Lock(ctx, path)
			if err != nil {
				return Result{}, err
			}
			defer unlock()
		}
	}
	return work()
}
