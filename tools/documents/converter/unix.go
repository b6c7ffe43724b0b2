//go:build unix

package converter

import (
	"fmt"
	"os/exec"
)

// limited has a shell set the limits, so that they hold from the program's first instruction.
func limited(program string, args []string) *exec.Cmd {
	script := fmt.Sprintf(`ulimit -c 0; ulimit -d %d 2>/dev/null; exec "$@"`, MaxMemory>>10)
	return exec.Command("/bin/sh", append([]string{"-c", script, "sh", program}, args...)...)
}

// searchPath adds the folders of the commands that launch scripts use.
func searchPath(own string) string { return own + ":/usr/bin:/bin" }
