package process

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Job is a process and its descendants. Windows kills them when the job's only
// handle closes, which it does too when its holder dies.
type Job struct{ handle windows.Handle }

// Kill ends the processes. It may be called once.
func (j Job) Kill() { _ = windows.CloseHandle(j.handle) }

// newJob limits each process to so many bytes, unless that is zero.
func newJob(memory uintptr) (Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return Job{}, fmt.Errorf("create a job: %w", err)
	}
	job, limits := Job{handle}, &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{ProcessMemoryLimit: memory}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if memory > 0 {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY
	}
	var pin runtime.Pinner // the call takes the address as a number
	pin.Pin(limits)
	defer pin.Unpin()
	if _, err := windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		job.Kill()
		return Job{}, fmt.Errorf("set a job's limits: %w", err)
	}
	return job, nil
}

// Lead makes all that this process starts end with it, and limits each, and itself, to so many bytes.
func Lead(memory uintptr) error {
	job, err := newJob(memory)
	if err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job.handle, windows.CurrentProcess())
}

// Start starts cmd without a window. It lets the process run only once it is in the job, so no child misses it.
func Start(cmd *exec.Cmd) (Job, error) {
	job, err := newJob(0)
	if err != nil {
		return Job{}, err
	}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if err := cmd.Start(); err != nil {
		job.Kill()
		return Job{}, err
	}
	handleErr := cmd.Process.WithHandle(func(handle uintptr) {
		err = windows.AssignProcessToJobObject(job.handle, windows.Handle(handle))
	})
	if err = cmp.Or(handleErr, err); err == nil {
		err = resume(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		job.Kill()
		return Job{}, fmt.Errorf("put the process in a job: %w", err)
	}
	return job, nil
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
