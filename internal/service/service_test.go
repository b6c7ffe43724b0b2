//go:build unix

package service

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const awkward = `a "key" with $HOME, \ and ` + "`id`\nPATH=on a second line"

// stage returns a service with awkward paths, whose program prints what it is given. The system's
// own programs are replaced by scripts, which note their calls in the returned file.
func stage(t *testing.T, scripts map[string]string) (s Service, calls string) {
	t.Helper()
	dir := t.TempDir()
	s = Service{
		Program: filepath.Join(dir, "my $programs 100%h & <more>"), DataDir: filepath.Join(dir, `data "50%n" [a] \ $HOME`),
		Variables: map[string]string{"API_KEY": awkward},
	}
	calls = filepath.Join(dir, "calls")
	files := map[string]string{s.Program: `printf '%s|' "$@" "$CLAWGATE_DATA_DIR" "$API_KEY" "$OWN"`}
	for name, script := range scripts {
		files[filepath.Join(dir, name)] = `echo ` + name + ` "$@" >> ` + calls + "\n" + script
	}
	for path, script := range files {
		if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return s, calls
}

func install(t *testing.T, m Manager, s Service) (notes, definition string) {
	t.Helper()
	said, err := m.Install(s)
	if err != nil {
		t.Fatal(err)
	}
	if definition = read(m.Path()); strings.Contains(definition, "API_KEY") {
		t.Errorf("the definition holds a variable:\n%s", definition)
	}
	return strings.Join(said, "\n"), definition
}

func read(path string) string {
	content, _ := os.ReadFile(path) // its absence shows
	return string(content)
}

func TestSystemdUnits(t *testing.T) {
	for name, c := range map[string]struct {
		manager               systemd
		user, loginctl        string
		call, note, directive string
	}{
		"a user's":          {systemd{ofUser: true}, "", "echo Linger=no", "systemctl --user enable clawgate.service", "Lingering is now on", "WantedBy=default.target"},
		"without lingering": {systemd{ofUser: true}, "", "exit 1", "loginctl --no-ask-password enable-linger", "sudo loginctl enable-linger", "Restart=always"},
		"the system's":      {systemd{secrets: t.TempDir()}, "nobody", "", "systemctl restart clawgate.service", variablesName, "\nUser=nobody\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s, calls := stage(t, map[string]string{"systemctl": "", "loginctl": c.loginctl})
			c.manager.units, s.User = filepath.Join(t.TempDir(), "new"), c.user
			notes, definition := install(t, c.manager, s)
			if !strings.Contains(read(calls), c.call) || !strings.Contains(notes, c.note) || !strings.Contains(definition, c.directive) {
				t.Errorf("calls:\n%s\nnotes:\n%s\nunit:\n%s", read(calls), notes, definition)
			}
			variables := c.manager.variables(s.DataDir)
			if info, err := os.Stat(variables); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("the variables are not private: %v, %v", info, err)
			}
			if _, err := exec.LookPath("systemd-analyze"); err == nil {
				verify := exec.Command("systemd-analyze", "verify", "--man=no", c.manager.Path())
				verify.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug") // which prints the unit as it was understood
				understood, err := verify.Output()
				if err != nil || !strings.Contains(string(understood), "Environment: CLAWGATE_DATA_DIR="+s.DataDir+"\n") {
					t.Errorf("systemd-analyze: %v\n%s", err, understood)
				}
			}
			if err := c.manager.Uninstall(s.DataDir); err != nil || read(c.manager.Path())+read(variables) != "" || !strings.Contains(read(calls), "disable --now") {
				t.Errorf("uninstall: %v, after\n%s", err, read(calls))
			}
		})
	}
}

func TestNothingIsWrittenWhereSystemdDoesNotAnswer(t *testing.T) {
	s, _ := stage(t, map[string]string{"systemctl": "echo Failed to connect to bus; exit 1"})
	manager := systemd{units: t.TempDir(), ofUser: true}
	if _, err := manager.Install(s); err == nil || !strings.Contains(err.Error(), "Failed to connect") || read(manager.Path())+read(manager.variables(s.DataDir)) != "" {
		t.Error(err)
	}
}

func TestLaunchdStartsTheProgramWithItsVariables(t *testing.T) {
	s, calls := stage(t, map[string]string{"launchctl": `test "$1" = bootstrap`})
	manager := launchd{folder: t.TempDir(), domain: "gui/501"}
	install(t, manager, s)
	// What the operator adds outlasts the next install, and what that sets is replaced.
	variables := filepath.Join(s.DataDir, variablesName)
	if err := os.WriteFile(variables, []byte(read(variables)+"# mine\nOWN=kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Variables = map[string]string{"PATH": "/bin"}
	install(t, manager, s)
	_, definition := install(t, manager, s)

	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		DataDir   string   `xml:"dict>dict>string"`
	}
	if err := xml.Unmarshal([]byte(definition), &plist); err != nil {
		t.Fatal(err)
	}
	program := exec.Command(plist.Arguments[0], plist.Arguments[1:]...)
	program.Env = []string{"CLAWGATE_DATA_DIR=" + plist.DataDir}
	if given, err := program.CombinedOutput(); string(given) != "gateway|"+s.DataDir+"|"+awkward+"|kept|" || strings.Count(read(variables), `"/bin"`) != 1 {
		t.Errorf("it was given %q (%v) from\n%s", given, err, read(variables))
	}
	t.Setenv("API_KEY", "")
	t.Setenv("OWN", "the shell's")
	if err := Adopt(manager, s.DataDir); err != nil || os.Getenv("API_KEY") != awkward || os.Getenv("OWN") != "the shell's" {
		t.Errorf("a later install has %q and %q: %v", os.Getenv("API_KEY"), os.Getenv("OWN"), err)
	}
	if !strings.HasSuffix(read(calls), "launchctl bootstrap gui/501 "+manager.Path()+"\n") {
		t.Error(read(calls))
	}
	if err := manager.Uninstall(s.DataDir); err != nil || read(manager.Path())+read(variables) != "" {
		t.Errorf("uninstall: %v", err)
	}
}
