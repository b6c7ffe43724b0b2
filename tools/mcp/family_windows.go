package mcp

import (
	"os/exec"

	"github.com/clawgate/clawgate/internal/process"
)

var usualVariables = []string{
	"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP", "HOMEDRIVE", "HOMEPATH",
	"USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROCESSOR_ARCHITECTURE",
}

// A family is a program and its descendants.
type family struct{ job process.Job }

func startFamily(cmd *exec.Cmd) (*family, error) {
	job, err := process.Start(cmd)
	return &family{job}, err
}

// end kills the processes. exited closes when the first has been waited for.
func (f *family) end(exited <-chan struct{}) {
	f.job.Kill()
	waitFor(exited, grace)
}
