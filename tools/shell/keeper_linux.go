package shell

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// keep is the life of a keeper, whose arguments are a [plan] and a command line.
// It stays outside the confinement, where the command cannot signal it, and
// adopts the command's orphans. So it can end them all, daemons too, and remove
// their temporary folder, whatever has become of the gateway.
//
// Without arguments, it only tries whether namespaces can be used.
func keep(args []string) error {
	if len(args) != 2 {
		return onDoomedThread(func() error { return isolate(nil, []string{sharedMemory}) })
	}
	var p plan
	if err := json.Unmarshal([]byte(args[0]), &p); err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	code, err := p.run(args[1])
	if err != nil {
		return fmt.Errorf("the command was not run, as it could not be confined: %w", err)
	}
	unix.Exit(code) // os.Exit would linger for a second under the race detector
	return nil
}

// run returns the shell's exit code or, as shells do, 128 and the signal that ended it.
func (p plan) run(line string) (int, error) {
	const lifeline = 3
	unix.CloseOnExec(lifeline)
	// Not being dumpable keeps debuggers from the thread that shares the command's confinement.
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)); err != nil {
		return 0, err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	go func() {
		_, _ = os.NewFile(lifeline, "lifeline").Read(make([]byte, 1)) // nothing is ever written
		stop <- unix.SIGHUP
	}()
	temp, err := os.MkdirTemp(p.TempRoot, "clawgate-")
	if err != nil {
		return 0, err
	}
	defer removeAll(temp)

	shell := exec.Command(p.Shell, "-c", "--", line)
	shell.Dir, shell.Stdout, shell.Stderr = p.Dir, os.Stdout, os.Stderr
	shell.Env = append(os.Environ(), "HOME="+temp, "TMPDIR="+temp)
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = onDoomedThread(func() error {
		if err := p.confine(temp); err != nil {
			return err
		}
		return shell.Start()
	})
	if err != nil {
		return 0, err
	}
	defer endDescendants()
	go func() {
		<-stop
		_ = shell.Process.Kill() // it may have ended
	}()
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WALL, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 0, err
		case pid != shell.Process.Pid: // an orphan
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		default:
			return status.ExitStatus(), nil
		}
	}
}

// confine restricts the calling thread, and so the processes that it starts.
func (p plan) confine(temp string) error {
	if p.Means.Namespaces {
		covered := p.scratchFolders()
		if p.Means.Landlock < socketVersion {
			covered = append(covered, p.socketPlaces()...)
		}
		if err := isolate([]string{p.Workspace, temp}, covered); err != nil {
			return err
		}
	}
	if err := p.restrict(temp); err != nil {
		return err
	}
	if p.Means.Landlock < socketVersion && (!p.Means.Namespaces || slices.Contains(p.Readable, p.Home)) {
		if err := refuseUnixSockets(); err != nil {
			return err
		}
	}
	// Root's capabilities reach past Landlock. With no_new_privs, no program gets them back.
	var none [2]unix.CapUserData
	return os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]))
}

// onDoomedThread calls f on a thread that ends when f returns.
func onDoomedThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != os.Getpid() {
			result <- f()
			return
		}
		// The first thread cannot end. While it is held here, the next try gets another.
		defer runtime.UnlockOSThread()
		result <- onDoomedThread(f)
	}()
	return <-result
}

// endDescendants kills the keeper's children until it has none, since theirs become its own.
func endDescendants() {
	for {
		killed := 0
		for _, child := range children("self") {
			// The folder names the process even where /proc numbers it for another namespace.
			if folder, err := os.Open("/proc/" + strconv.Itoa(child)); err == nil {
				if unix.PidfdSendSignal(int(folder.Fd()), unix.SIGKILL, nil, 0) == nil {
					killed++
				}
				folder.Close()
			}
		}
		if killed == 0 {
			return
		}
		for range killed {
			_, _ = unix.Wait4(-1, nil, unix.WALL, nil) // one that is missed is listed again
		}
	}
}

// removeAll also removes folders that were made read-only, as Go's module cache is.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // a failure shows below
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		fmt.Fprintln(os.Stderr, "remove the temporary folder:", err)
	}
}
