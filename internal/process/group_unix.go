//go:build unix

package process

import (
	"errors"
	"os"
	"syscall"
)

// Reap collects the orphans of a killed group, in the background. They fall to this
// process when it is a container's first. Its own children there must have been waited for.
func Reap(group int) {
	if os.Getpid() != 1 {
		return
	}
	go func() {
		for err := error(nil); err == nil || errors.Is(err, syscall.EINTR); {
			_, err = syscall.Wait4(-group, nil, 0, nil)
		}
	}()
}
