package mcp

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var usualVariables = []string{
	"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP", "HOMEDRIVE", "HOMEPATH",
	"USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROCESSOR_ARCHITECTURE",
}

// A family is a program and its descendants: a job, which Windows kills when its
// only handle closes, as it does too when the gateway dies.
type family struct{ job windows.Handle }

func startFamily(cmd *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, fmt.Errorf("create job: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
	if err = cmd.Start(); err == nil {
		if err = enlist(job, cmd); err == nil {
			return &family{job}, nil
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	_ = windows.CloseHandle(job)
	return nil, err
}

func enlist(job windows.Handle, cmd *exec.Cmd) error {
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pin runtime.Pinner // the call takes the address as a number
	pin.Pin(limits)
	defer pin.Unpin()
	_, limitErr := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	var assignErr error
	handleErr := cmd.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	return cmp.Or(limitErr, handleErr, assignErr)
}

// end kills the processes. exited closes when the first has been waited for.
func (f *family) end(exited <-chan struct{}) {
	_ = windows.CloseHandle(f.job)
	waitFor(exited, grace)
}
