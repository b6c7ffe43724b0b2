//go:build windows

package documents

import (
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/clawgate/clawgate/tools/documents/converter"
)

func isolate(*exec.Cmd) {}

// leadGroup puts the worker in a job object of which it holds the only handle, so
// that its converters end with it.
func leadGroup() error {
	group, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{ProcessMemoryLimit: converter.MaxMemory}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_PROCESS_MEMORY
	var pin runtime.Pinner
	pin.Pin(limits)
	defer pin.Unpin()
	if _, err := windows.SetInformationJobObject(group, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(group, windows.CurrentProcess())
}

func endGroup() { os.Exit(1) }
