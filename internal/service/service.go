// Package service has the system run a gateway: systemd on Linux, and launchd on macOS.
//
// A service's definition can be read by every user, so it holds no variable but the data
// directory. The others are in a private file.
package service

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

// A Service is a gateway as the system is to run it.
type Service struct {
	Program, DataDir string
	// User is whom a service of the whole system runs as. It is empty for a user's own service.
	User string
	// Variables are those of its environment.
	Variables map[string]string
}

// A Manager is the system's keeper of services, for one user or for the whole system.
type Manager interface {
	// Path returns where the service's definition is, or would be.
	Path() string
	// Install writes a service's files, replacing any, and starts it anew. It returns what the operator should know.
	Install(Service) (notes []string, err error)
	// Uninstall stops the service and removes its files, but no data.
	Uninstall(dataDir string) error
	// Running reports whether the service is, and gives the manager's own account of it.
	Running() (running bool, account string)
	// Log returns a command that follows its log.
	Log(dataDir string) string

	// variables returns the path of their file.
	variables(dataDir string) string
}

// Here returns the manager for this process's user: that of the whole system for root.
func Here(system string) (Manager, error) {
	root := os.Geteuid() == 0
	switch system {
	case "linux":
		if _, err := exec.LookPath("systemctl"); err != nil {
			return nil, errors.New("this system has no systemd: have its own supervisor run `clawgate gateway`")
		}
		if root {
			return systemd{units: "/etc/systemd/system", secrets: "/etc/clawgate"}, nil
		}
		settings, err := os.UserConfigDir()
		return systemd{units: filepath.Join(settings, "systemd", "user"), ofUser: true}, err
	case "darwin":
		if root {
			return launchd{folder: "/Library/LaunchDaemons", domain: "system"}, nil
		}
		home, err := os.UserHomeDir()
		return launchd{folder: filepath.Join(home, "Library", "LaunchAgents"), domain: fmt.Sprint("gui/", os.Getuid())}, err
	}
	return nil, errors.New("services need systemd or launchd: have this system's own supervisor run `clawgate gateway`")
}

// write stores a service's definition and its variables.
func (s Service) write(path, definition, variables string) error {
	if strings.ContainsFunc(s.Program+s.DataDir, unicode.IsControl) {
		return errors.New("a service's paths cannot hold control characters")
	}
	if err := saveVariables(variables, s.Variables); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(path, []byte(definition)); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // both managers refuse or warn of another mode
}

func remove(paths ...string) (err error) {
	for _, path := range paths {
		if failure := os.Remove(path); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// run returns what a program prints, which is also in its error.
func run(program string, args ...string) (string, error) {
	output, err := exec.Command(program, args...).CombinedOutput()
	said := strings.TrimSpace(string(output))
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, said)
	}
	return said, err
}
