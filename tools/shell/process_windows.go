package shell

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	language   = "Windows cmd"
	maxCommand = 8000       // bytes; cmd takes 8,191 characters
	unusable   = "\x00\r\n" // cmd would silently run only the first line
)

var usualVariables = []string{
	"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP",
	"USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES",
}

// command writes the command line itself, because cmd does not undo Go's
// quoting: with /s it drops the outer quotes and takes the rest as it is.
func command(line string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("COMSPEC"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine:       `cmd.exe /d /s /c "` + strings.TrimSpace(line) + `"`,
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	return cmd
}

// A tree is the processes of one command. Windows kills them when the job's only
// handle closes, which it does too when the gateway dies.
type tree struct{ job windows.Handle }

// start lets the process run only once it is in the job, so no child misses it.
func start(cmd *exec.Cmd) (*tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create job: %w", err)
	}
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return nil, err
	}
	if err = enlist(job, cmd.Process); err == nil {
		err = resume(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = windows.CloseHandle(job)
		return nil, fmt.Errorf("put the process in a job: %w", err)
	}
	return &tree{job}, nil
}

func enlist(job windows.Handle, process *os.Process) error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pin runtime.Pinner // the call takes the address as a number
	pin.Pin(limits)
	defer pin.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		return err
	}
	handleErr := process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	return cmp.Or(handleErr, err)
}

// resume starts a suspended process's only thread, whose handle os/exec does not keep.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil && entry.OwnerProcessID != pid; {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(thread) }()
	_, err = windows.ResumeThread(thread)
	return err
}

// end kills the processes. exited closes when the first has been waited for.
func (t *tree) end(exited <-chan struct{}) {
	_ = windows.CloseHandle(t.job)
	select {
	case <-exited:
	case <-time.After(drainTime):
	}
}
