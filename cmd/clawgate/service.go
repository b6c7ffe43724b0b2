package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/control"
	"github.com/clawgate/clawgate/internal/service"
)

// startPatience is how long a new service may take to answer.
const startPatience = 15 * time.Second

// A serviceCall is one use of `clawgate service`.
type serviceCall struct {
	*cobra.Command
	manager service.Manager
	dir     string
}

func serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Have systemd or launchd keep the gateway running",
		Long: "Have systemd or launchd keep the gateway running.\n\n" +
			"The service is your own. Under root it is the system's, and runs as the data directory's owner.",
	}
	add := func(use, short string, run func(serviceCall) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: inDataDir(func(cmd *cobra.Command, dir string) error {
			manager, err := service.Here(runtime.GOOS)
			if err != nil {
				return err
			}
			return run(serviceCall{cmd, manager, dir})
		})})
	}
	add("install", "Install or update the service, with this shell's variables, and start it anew", serviceCall.install)
	add("status", "Show whether the service runs", serviceCall.status)
	add("uninstall", "Stop and remove the service; the data stays", serviceCall.uninstall)
	return cmd
}

func (c serviceCall) install() (err error) {
	if err := service.Adopt(c.manager, c.dir); err != nil {
		return err
	}
	settings, err := config.Load(c.dir)
	if err != nil {
		return err
	}
	if len(settings.Models) == 0 {
		return fmt.Errorf("%s names no model: run `clawgate onboard` first, or set CLAWGATE_DATA_DIR", config.Path(c.dir))
	}
	client := control.NewClient(c.dir)
	if _, absent := client.Status(c.Context()); absent == nil {
		if running, _ := c.manager.Running(); !running {
			return fmt.Errorf("a gateway is already using %s: stop it, and install again", c.dir)
		}
	}
	s := service.Service{DataDir: c.dir}
	if s.Program, err = ownPath(); err != nil {
		return err
	}
	if s.Variables, err = config.Variables(c.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if s.User, err = ownerOf(c.dir); err != nil {
			return err
		}
	}
	notes, err := c.manager.Install(s)
	if err != nil {
		return err
	}
	if s.User == "root" {
		notes = append(notes, "It runs as root, who owns the data directory. An ordinary user would be safer: see docs/operations.md.")
	}
	fmt.Printf("Installed %s.\n%s\nIts log: %s\n", c.manager.Path(), strings.Join(notes, "\n"), c.manager.Log(c.dir))
	_, err = backoff.Retry(c.Context(), func() (control.Status, error) { return client.Status(c.Context()) },
		backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(startPatience))
	if err != nil {
		_, account := c.manager.Running()
		return fmt.Errorf("the gateway has not started within %v; its log says why\n%s", startPatience, account)
	}
	fmt.Println("The gateway is running.")
	return nil
}

// ownPath prefers the name by which the program was called, as a package manager's link outlasts an upgrade.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(program, string(filepath.Separator)+"go-build") {
		return "", errors.New("`go run` makes a program that does not last: install it first, with `go install ./cmd/clawgate`")
	}
	called, _ := exec.LookPath(os.Args[0]) // if it is not found, it is not the same
	byName, _ := os.Stat(called)
	if actual, _ := os.Stat(program); os.SameFile(actual, byName) {
		return filepath.Abs(called)
	}
	return program, nil
}

func (c serviceCall) installed() bool {
	_, err := os.Stat(c.manager.Path())
	if err != nil {
		fmt.Printf("There is no service at %s. `clawgate service install` makes one. The system's is managed with sudo.\n", c.manager.Path())
	}
	return err == nil
}

func (c serviceCall) status() error {
	if !c.installed() {
		return errReported
	}
	running, account := c.manager.Running()
	fmt.Printf("%s\n\nIts log: %s\n", account, c.manager.Log(c.dir))
	if !running {
		return errors.New("the service is not running")
	}
	return nil
}

func (c serviceCall) uninstall() error {
	if !c.installed() {
		return nil
	}
	if err := c.manager.Uninstall(c.dir); err != nil {
		return err
	}
	fmt.Printf("The service and its variables are removed. The data stays in %s.\n", c.dir)
	return nil
}
