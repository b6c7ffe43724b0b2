package shell

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/clawgate/clawgate/internal/process"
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
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + strings.TrimSpace(line) + `"`}
	return cmd
}

// A tree is the processes of one command.
type tree struct{ job process.Job }

func start(cmd *exec.Cmd) (*tree, error) {
	job, err := process.Start(cmd)
	return &tree{job}, err
}

// end kills the processes. exited closes when the first has been waited for.
func (t *tree) end(exited <-chan struct{}) {
	t.job.Kill()
	select {
	case <-exited:
	case <-time.After(drainTime):
	}
}
