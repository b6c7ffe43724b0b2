//go:build unix

package documents

import (
	"os/exec"
	"syscall"
)

// isolate gives a worker a process group, so that its converters end with it.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// leadGroup makes sure of that in the worker, before [endGroup] can be called.
func leadGroup() error { return syscall.Setpgid(0, 0) }

func endGroup() { _ = syscall.Kill(0, syscall.SIGKILL) }
