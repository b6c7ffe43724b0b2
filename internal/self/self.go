// Package self starts copies of the running program, for work that must not
// share the gateway's memory, fate or rights.
package self

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// A Role is a job that a copy can be started for.
type Role struct {
	Name string
	// Main is the whole of the copy's life. Its error goes to standard error.
	Main func(args []string) error
}

// marker is the first argument of a copy. No command of the CLI has that name.
const marker = "--as"

// Command returns a command that starts a copy in the role, with an empty environment.
func (r Role) Command(ctx context.Context, args ...string) *exec.Cmd {
	program, err := executable()
	cmd := exec.CommandContext(ctx, program, append([]string{marker, r.Name}, args...)...)
	cmd.Args[0], cmd.Env = os.Args[0], []string{}
	if err != nil {
		cmd.Err = fmt.Errorf("find the gateway's program: %w", err)
	}
	return cmd
}

func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // the same program, even once an upgrade has replaced its file
	}
	return os.Executable()
}

// Play returns unless this process was started in one of the roles. It comes
// first in main, and in the TestMain of tests that start copies.
func Play(roles ...Role) {
	for _, role := range roles {
		if len(os.Args) < 3 || os.Args[1] != marker || os.Args[2] != role.Name {
			continue
		}
		if err := role.Main(os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}
