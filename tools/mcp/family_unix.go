//go:build unix

package mcp

import (
	"fmt"
	"os/exec"
	"syscall"

	"github.com/clawgate/clawgate/internal/process"
)

var usualVariables = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}

// watch leads the group. Only the gateway can write to its input, so the read
// returns when the gateway is gone, however that came about.
const watch = `trap '' HUP INT TERM TTIN TTOU; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0`

// A family is a program and its descendants: a process group, whose id the watcher keeps from being reused.
type family struct{ watcher *exec.Cmd }

func startFamily(cmd *exec.Cmd) (*family, error) {
	watcher := exec.Command("/bin/sh", "-c", watch)
	watcher.Env, watcher.SysProcAttr = environment(new(Server)), &syscall.SysProcAttr{Setpgid: true}
	_, err := watcher.StdinPipe() // open until the watcher has been waited for
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start its watcher: %w", err)
	}
	f := &family{watcher}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	if err := cmd.Start(); err != nil {
		f.kill()
		return nil, err
	}
	return f, nil
}

// end asks the processes to exit, and then kills them. exited closes when the first has been waited for.
func (f *family) end(exited <-chan struct{}) {
	group := f.watcher.Process.Pid
	_ = syscall.Kill(-group, syscall.SIGTERM) // fails only for what is not ours to end
	waitFor(exited, grace)
	f.kill()
	if waitFor(exited, grace) {
		process.Reap(group)
	}
}

func (f *family) kill() {
	_ = syscall.Kill(-f.watcher.Process.Pid, syscall.SIGKILL)
	_ = f.watcher.Wait()
}
