//go:build !linux

package shell

import (
	"errors"
	"os"
	"os/exec"

	"github.com/clawgate/clawgate/tools"
)

var errNotLinux = errors.New("only Linux can confine commands")

func unconfined() error { return errNotLinux }

func keep([]string) error { return errNotLinux }

func (runner) startConfined(tools.Scope, arguments, *os.File) (*exec.Cmd, ender, error) {
	return nil, nil, errNotLinux
}
