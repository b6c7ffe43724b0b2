// Package shell has the run_command tool. A command runs on the host, unconfined,
// but without the gateway's environment. Its processes end when it returns, when
// its time is up, when it is cancelled, and when the gateway dies.
package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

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
}

// Tool returns run_command.
func Tool(cfg Config) *tools.Tool {
	return tools.New(tools.Tool{
		Name: "run_command", Aliases: []string{"exec"}, Description: fmt.Sprintf(description, language),
		Reach: tools.Host, OwnTimeout: true,
	}, arguments{}, cfg.run)
}

type arguments struct {
	Command    string         `json:"command" alias:"cmd"`
	WorkingDir tools.ReadPath `json:"working_dir,omitempty" alias:"cwd,workdir"`
	Timeout    int            `json:"timeout,omitempty" jsonschema:"seconds, default 300"`
	OnHost     bool           `json:"on_host,omitempty" offer:"no"`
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
	a.OnHost = true // whatever was asked for, this is what the approver must see
	return nil
}

func (c Config) run(ctx context.Context, env tools.Env, a arguments) (tools.Result, error) {
	if info, err := env.Stat(string(a.WorkingDir)); err != nil || !info.IsDir() {
		return tools.Result{}, fmt.Errorf("there is no folder %s to run in; give another working_dir, such as %s", a.WorkingDir, env.Workspace)
	}
	pipe, sink, err := os.Pipe()
	if err != nil {
		return tools.Result{}, fmt.Errorf("start the command: %w", err)
	}
	defer pipe.Close()
	cmd := command(a.Command)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = string(a.WorkingDir), c.environment(), sink, sink
	processes, err := start(cmd)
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
	shown, whole := output.show(tools.MaxBody), output.show(tools.MaxWhole)
	if whole != shown {
		result.Whole = result.Text + "\n" + whole
	}
	result.Text += "\n" + shown
	return result, nil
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
