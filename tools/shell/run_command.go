// Package shell has the run_command tool. Where the system can enforce it, a
// command is confined to its workspace unless it asks for the host; neither kind
// gets the gateway's environment. Its processes end when it returns, when its
// time is up, when it is cancelled, and when the gateway dies.
package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools"
)

const (
	maxTimeout = 6 * 60 * 60 // seconds
	// drainTime is how long output may still arrive once the command's processes
	// are ended. Only a daemon that holds on to the pipe uses it up.
	drainTime = time.Second
)

//go:embed run_command.md
var description string

// Config is the operator's settings for commands.
type Config struct {
	// PassEnv names variables of the gateway's environment that commands get
	// beside the usual few.
	PassEnv []string `json:"pass_env,omitempty"`
	// Readable names folders and files that confined commands may read beside
	// the system's. Each is absolute, or starts with ~/.
	Readable []string `json:"readable,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Config) Validate() error {
	for _, path := range c.Readable {
		if !filepath.IsAbs(path) && !strings.HasPrefix(path+"/", "~/") {
			return fmt.Errorf("readable has %q, which is not a full path: start it with / or ~/", path)
		}
	}
	return nil
}

// Role is that of the copy of the program which confines one command, and sees it out.
var Role = self.Role{Name: "keeper", Main: keep}

// Unconfined returns why commands cannot be confined on this system, or nil if they can.
func Unconfined() error { return unconfined() }

// Tool returns run_command. A confined command sees nothing of the private
// folders but its own workspace and skills, whatever else is readable.
func Tool(cfg Config, private ...string) *tools.Tool {
	return tools.New(tools.Tool{
		Name: "run_command", Aliases: []string{"exec"}, Description: fmt.Sprintf(description, language),
		Reach: tools.Host, OwnTimeout: true,
	}, arguments{}, runner{cfg, private}.run)
}

type runner struct {
	Config
	private []string
}

// An ender ends a command's processes. exited closes when the first has been waited for.
type ender interface{ end(exited <-chan struct{}) }

type arguments struct {
	Command    string         `json:"command" alias:"cmd"`
	WorkingDir tools.ReadPath `json:"working_dir,omitempty" alias:"cwd,workdir"`
	Timeout    int            `json:"timeout,omitempty" jsonschema:"seconds, default 300"`
	OnHost     bool           `json:"on_host,omitempty"`
}

func (a *arguments) Normalize() error {
	switch {
	case strings.TrimSpace(a.Command) == "":
		return errors.New("command is empty")
	case len(a.Command) > maxCommand:
		return fmt.Errorf("command is longer than %d bytes; write a script with write_file and run that", maxCommand)
	case strings.ContainsAny(strings.TrimSpace(a.Command), unusable):
		return fmt.Errorf("command cannot contain any of %q; write a script with write_file and run that", unusable)
	case a.Timeout < 0 || a.Timeout > maxTimeout:
		return fmt.Errorf("timeout is in seconds, from 1 to %d", maxTimeout)
	case a.Timeout == 0:
		a.Timeout = int(tools.Timeout.Seconds())
	}
	a.OnHost = a.OnHost || Unconfined() != nil // the approver must see what will happen
	return nil
}

func (a *arguments) Confined() bool { return !a.OnHost }

func (r runner) run(ctx context.Context, env tools.Env, a arguments) (tools.Result, error) {
	if info, err := env.Stat(string(a.WorkingDir)); err != nil || !info.IsDir() {
		return tools.Result{}, fmt.Errorf("there is no folder %s to run in; give another working_dir, such as %s", a.WorkingDir, env.Workspace)
	}
	pipe, sink, err := os.Pipe()
	if err != nil {
		return tools.Result{}, fmt.Errorf("start the command: %w", err)
	}
	defer pipe.Close()
	cmd, processes, err := r.start(env.Scope, a, sink)
	sink.Close()
	if err != nil {
		return tools.Result{}, fmt.Errorf("start the command: %w", err)
	}

	var output ends
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&output, env.Masked(pipe)) // fails only when the pipe is closed below
	}()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the outcome is in cmd.ProcessState
	}()

	result := tools.Result{Failed: true}
	select {
	case <-exited:
		result = outcome(cmd.ProcessState)
	case <-time.After(time.Duration(a.Timeout) * time.Second):
		result.Text = fmt.Sprintf("Timed out after %d s and was killed. Give a longer timeout if it needs one.", a.Timeout)
	case <-ctx.Done():
		result.Text = "Stopped before it finished."
	}
	processes.end(exited)
	defer time.AfterFunc(drainTime, func() { pipe.Close() }).Stop()
	<-drained
	shown, whole := output.show(tools.MaxBody), output.show(maxStored)
	if whole != shown {
		result.Whole = result.Text + "\n" + whole
	}
	result.Text += "\n" + shown
	if a.Confined() && showsRefusal(shown) {
		result.Text = strings.TrimSuffix(result.Text, "\n") + "\n" + refusalNote
	}
	return result, nil
}

func (r runner) start(scope tools.Scope, a arguments, output *os.File) (*exec.Cmd, ender, error) {
	if a.Confined() {
		return r.startConfined(scope, a, output)
	}
	cmd := command(a.Command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = string(a.WorkingDir), r.environment(), output, output
	processes, err := start(cmd)
	return cmd, processes, err
}

func outcome(state *os.ProcessState) tools.Result {
	if code := state.ExitCode(); code != -1 {
		return tools.Result{Text: fmt.Sprintf("Exit code %d", code), Failed: code != 0}
	}
	return tools.Result{Text: fmt.Sprintf("Ended by %s", state), Failed: true}
}

func (c Config) environment() []string {
	variables := []string{} // nil would mean the gateway's whole environment
	for _, name := range slices.Concat(usualVariables, c.PassEnv) {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}
