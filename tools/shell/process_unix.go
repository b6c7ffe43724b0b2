//go:build unix

package shell

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/clawgate/clawgate/internal/process"
)

const (
	language   = "shell"
	maxCommand = 100_000 // bytes; Linux takes 128 KiB in one argument
	unusable   = "\x00"
)

var usualVariables = []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"}

//go:embed watch.sh
var watchScript string

// shellPath prefers bash, which is what models write.
func shellPath() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// command starts a new session, which also takes away the gateway's terminal,
// so a password prompt fails instead of waiting.
func command(line string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", watchScript, "sh", shellPath(), line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// A tree is the processes of one command. The watcher keeps its id from being
// reused, even after the leader has exited.
type tree struct {
	id       int      // of the leader, its group and its session
	lifeline *os.File // the watcher acts when this closes
}

func start(cmd *exec.Cmd) (*tree, error) {
	lifeline, err := startWithLifeline(cmd)
	if err != nil {
		return nil, err
	}
	return &tree{cmd.Process.Pid, lifeline}, nil
}

// startWithLifeline gives the process, as descriptor 3, a pipe that ends when
// the returned file is closed or the gateway dies.
func startWithLifeline(cmd *exec.Cmd) (*os.File, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watched.Close()
	cmd.ExtraFiles = []*os.File{watched}
	if err := cmd.Start(); err != nil {
		lifeline.Close()
		return nil, err
	}
	return lifeline, nil
}

// end kills the processes. exited closes when the leader has been waited for,
// which may be never: another user's process, such as sudo, cannot be killed.
func (t *tree) end(exited <-chan struct{}) {
	defer t.lifeline.Close()
	// Errors mean that a process has gone already, or is not ours to kill.
	for _, group := range t.otherGroups() {
		_ = unix.Kill(-group, unix.SIGKILL)
	}
	_ = unix.Kill(-t.id, unix.SIGKILL)
	select {
	case <-exited:
		process.Reap(t.id)
	case <-time.After(drainTime):
	}
}

// otherGroups finds the process groups that the command's session and its
// descendants have formed. It finds none on a system without Linux's /proc.
func (t *tree) otherGroups() []int {
	var members, groups []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if session, _ := unix.Getsid(pid); session == t.id {
				members = append(members, pid)
			}
		}
	}
	for i := 0; i < len(members); i++ {
		if group, err := unix.Getpgid(members[i]); err == nil && group > 1 && group != t.id {
			groups = append(groups, group)
		}
		for _, child := range children(strconv.Itoa(members[i])) {
			if !slices.Contains(members, child) {
				members = append(members, child)
			}
		}
	}
	return groups
}

// children lists those of the process that has this name in /proc.
func children(name string) []int {
	var pids []int
	lists, _ := filepath.Glob("/proc/" + name + "/task/*/children")
	for _, path := range lists {
		list, _ := os.ReadFile(path) // a thread that has ended has no children
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}
