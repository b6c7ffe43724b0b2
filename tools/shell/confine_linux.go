package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/tools"
)

// The means are what a system offers for confining a command.
type means struct {
	Landlock   int  // one of the versions in landlock_linux.go, or 0
	Namespaces bool // for mounts, processes and System V IPC
}

// lack returns why the means cannot keep the promises of confinement, or nil.
// Before signalVersion, only namespaces keep a command from signalling the
// gateway, or from truncating files. In no version does Landlock guard a file's mode.
func (m means) lack() error {
	switch {
	case m.Landlock == 0:
		return errors.New("the kernel offers no usable Landlock: it takes Linux 5.19 or later, with landlock among its security modules")
	case m.Landlock < signalVersion && !m.Namespaces:
		return errors.New("the kernel's Landlock cannot block signals, and namespaces are not allowed: use Linux 6.15 or later, or allow user namespaces")
	case !m.Namespaces && os.Geteuid() == 0:
		return errors.New("without namespaces, root's commands could change the mode of any system file: run the gateway as an ordinary user, or allow namespaces")
	}
	return nil
}

var (
	kernelLandlock = sync.OnceValue(landlockVersion)
	// systemMeans is settled once, so that no command can make the next one's confinement weaker.
	systemMeans = sync.OnceValue(func() means {
		m := means{Landlock: kernelLandlock(), Namespaces: true}
		if m.Landlock == 0 {
			return means{}
		}
		// Only a trial tells: AppArmor, for one, lets a namespace be made but not used.
		if output, err := m.keeper().CombinedOutput(); err != nil {
			slog.Warn("commands get no namespaces, which weakens their confinement: see docs/confinement.md", "error", err, "output", strings.TrimSpace(string(output)))
			m.Namespaces = false
		}
		return m
	})
)

func unconfined() error {
	if kernelLandlock() >= signalVersion && os.Geteuid() != 0 {
		return nil // which saves the trial
	}
	return systemMeans().lack()
}

// keeper returns the command that starts [keep], in a session of its own.
func (m means) keeper(args ...string) *exec.Cmd {
	cmd := Role.Command(context.Background(), args...)
	attr := &syscall.SysProcAttr{Setsid: true}
	if m.Namespaces {
		attr.Cloneflags = unix.CLONE_NEWPID
		if user, group := os.Geteuid(), os.Getegid(); user != 0 {
			attr.Cloneflags |= unix.CLONE_NEWUSER
			attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: user, HostID: user, Size: 1}}
			attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: group, HostID: group, Size: 1}}
			attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		}
	}
	cmd.SysProcAttr = attr
	return cmd
}

// A plan tells a keeper how to confine its command. Its paths have no links, but for the spared.
type plan struct {
	Means     means
	Shell     string
	Dir       string
	Workspace string
	TempRoot  string   // where the private temporary folder is made
	Readable  []string // files and folders, which may not exist
	Hidden    []string // folders left out of any readable one above them
	Home      string   // is to be covered, as far as the command does not need it
	Spared    []string // what is never covered, beside the readable: the gateway's folders, and paths as they are written, with links
}

func (r runner) startConfined(scope tools.Scope, a arguments, output *os.File) (*exec.Cmd, ender, error) {
	workspace, err := atomicfile.OpenFolder(scope.Workspace) // a command that starts elsewhere may be its first user
	if err != nil {
		return nil, nil, err
	}
	workspace.Close()
	p := plan{Means: systemMeans(), Shell: shellPath(), Dir: string(a.WorkingDir), Workspace: scope.Workspace, TempRoot: resolved(os.TempDir())}
	variables := r.survey(&p, scope.Skills)
	if os.Geteuid() == 0 {
		variables = append(variables, "TAR_OPTIONS=--no-same-owner") // a confined root cannot give files away
	}
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, nil, fmt.Errorf("encode the plan: %w", err)
	}
	cmd := p.Means.keeper(string(encoded), a.Command)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(variables, r.environment()), output, output
	lifeline, err := startWithLifeline(cmd)
	return cmd, keptTree{lifeline}, err
}

// A keptTree is the processes of a confined command, which its keeper ends.
type keptTree struct{ lifeline *os.File }

func (t keptTree) end(exited <-chan struct{}) {
	t.lifeline.Close()
	select {
	case <-exited:
	case <-time.After(drainTime): // the keeper goes on removing a large temporary folder
	}
}
