package service

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const unitName = "clawgate.service"

// unit has no sandbox of systemd's. The gateway confines commands itself, for which it needs
// namespaces and Landlock's system calls, and a command that is approved for the host must reach that.
const unit = `# Written by "clawgate service install". Make your own changes with "systemctl edit".
[Unit]
Description=Clawgate gateway
StartLimitIntervalSec=0
%s
[Service]
Type=exec
%sExecStart=%s gateway
Environment=%s
EnvironmentFile=%s
Restart=always
RestartSec=3
# The gateway ends its own commands, and goes on if one of them runs out of memory.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=30

[Install]
WantedBy=%s
`

type systemd struct {
	units string
	// secrets is where the system's service has its variables. Root reads them, so they lie where only root can write.
	secrets string
	ofUser  bool
}

func (d systemd) Path() string { return filepath.Join(d.units, unitName) }

func (d systemd) variables(dataDir string) string {
	return filepath.Join(cmp.Or(d.secrets, dataDir), variablesName)
}

// definition follows systemd.syntax(7): % begins a specifier everywhere, and the name of an EnvironmentFile is a pattern.
func (d systemd) definition(s Service) string {
	quoted := func(word string) string {
		return `"` + strings.NewReplacer(`%`, `%%`, `\`, `\\`, `"`, `\"`).Replace(word) + `"`
	}
	pattern := strings.NewReplacer(`%`, `%%`, `\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace(d.variables(s.DataDir))
	order, user, target := "", "", "default.target"
	if !d.ofUser {
		order = "Wants=network-online.target\nAfter=network-online.target remote-fs.target\n"
		user, target = "User="+s.User+"\n", "multi-user.target"
	}
	return fmt.Sprintf(unit, order, user, quoted(s.Program), quoted("CLAWGATE_DATA_DIR="+s.DataDir), pattern, target)
}

func (d systemd) control(args ...string) (string, error) {
	if d.ofUser {
		args = append([]string{"--user"}, args...)
	}
	return run("systemctl", args...)
}

func (d systemd) Install(s Service) (notes []string, _ error) {
	if strings.ContainsAny(s.Program, `"'\`) {
		return nil, fmt.Errorf("systemd runs no program whose path has a quote or a backslash: move %s", s.Program)
	}
	if _, err := d.control("show", "--property=Version"); err != nil {
		return nil, fmt.Errorf("systemd does not answer. It does not run in most containers, and a user's own needs a real login, not su or sudo: %w", err)
	}
	if err := s.write(d.Path(), d.definition(s), d.variables(s.DataDir)); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"daemon-reload"}, {"enable", unitName}, {"restart", unitName}} {
		if _, err := d.control(args...); err != nil {
			return nil, err
		}
	}
	notes = []string{"Its variables are in " + d.variables(s.DataDir) + "."}
	if !d.ofUser {
		return notes, nil
	}
	// Without lingering, a user's services start at a login and end at the last logout.
	uid := strconv.Itoa(os.Getuid())
	if state, _ := run("loginctl", "show-user", uid, "--property=Linger"); state == "Linger=yes" {
		return notes, nil
	}
	if _, err := run("loginctl", "--no-ask-password", "enable-linger", uid); err != nil {
		return append(notes, "It will STOP when you log out, until you run: sudo loginctl enable-linger "+uid), nil
	}
	return append(notes, "Lingering is now on, so that it starts at boot and outlasts your logout."), nil
}

func (d systemd) Uninstall(dataDir string) error {
	if _, err := d.control("disable", "--now", unitName); err != nil {
		return err
	}
	if err := remove(d.Path(), d.variables(dataDir)); err != nil {
		return err
	}
	_, err := d.control("daemon-reload")
	return err
}

func (d systemd) Running() (bool, string) {
	account, err := d.control("status", "--no-pager", "--lines=10", unitName) // it fails unless the unit is active
	return err == nil, account
}

func (d systemd) Log(string) string {
	if d.ofUser {
		return "journalctl --user -u clawgate -f"
	}
	return "journalctl -u clawgate -f"
}
