package service

import (
	"fmt"
	"html"
	"path/filepath"
	"strings"
	"time"
)

const (
	label   = "clawgate"
	logName = "service.log"
	// exitTimeout is how long launchd lets the gateway take to stop.
	exitTimeout = 30 * time.Second
)

// plist starts the gateway through sh, as launchd reads no file of variables. The paths are arguments, and so are never parsed.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>ProgramArguments</key>
	<array>
		<string>/bin/sh</string>
		<string>-ac</string>
		<string>. "$1"; exec "$0" gateway</string>
		<string>%s</string>
		<string>%s</string>
	</array>
	<key>EnvironmentVariables</key>
	<dict><key>CLAWGATE_DATA_DIR</key><string>%s</string></dict>
	<key>StandardErrorPath</key><string>%s</string>
	<key>KeepAlive</key><true/>
	<key>ExitTimeOut</key><integer>%.0f</integer>%s
</dict>
</plist>
`

type launchd struct{ folder, domain string }

func (d launchd) Path() string   { return filepath.Join(d.folder, label+".plist") }
func (d launchd) target() string { return d.domain + "/" + label }

func (launchd) variables(dataDir string) string { return filepath.Join(dataDir, variablesName) }

func (d launchd) definition(s Service) string {
	user := ""
	if s.User != "" {
		user = "\n\t<key>UserName</key><string>" + html.EscapeString(s.User) + "</string>"
	}
	inData := func(name string) string { return html.EscapeString(filepath.Join(s.DataDir, name)) }
	return fmt.Sprintf(plist, html.EscapeString(s.Program), inData(variablesName), inData(""), inData(logName), exitTimeout.Seconds(), user)
}

func (d launchd) Install(s Service) (notes []string, _ error) {
	variables := d.variables(s.DataDir)
	if err := s.write(d.Path(), d.definition(s), variables); err != nil {
		return nil, err
	}
	notes = []string{"Its variables are in " + variables + "."}
	if s.User == "" {
		notes = append(notes, "It runs while you are logged in. To have it start at boot, uninstall it, and install it with sudo.")
	} else if _, err := run("chown", "-h", s.User, variables); err != nil {
		return nil, err
	}
	if err := d.stop(); err != nil {
		return nil, err
	}
	_, err := run("launchctl", "bootstrap", d.domain, d.Path())
	return notes, err
}

// stop returns once launchd has let go of the service, before which it would refuse to load it again.
func (d launchd) stop() error {
	_, refusal := run("launchctl", "bootout", d.target()) // it also fails if there is none
	for deadline := time.Now().Add(exitTimeout + time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if _, gone := run("launchctl", "print", d.target()); gone != nil {
			return nil
		}
	}
	if refusal != nil {
		return refusal
	}
	return fmt.Errorf("launchd has not stopped %s", d.target())
}

func (d launchd) Uninstall(dataDir string) error {
	if err := d.stop(); err != nil {
		return err
	}
	return remove(d.Path(), d.variables(dataDir))
}

func (d launchd) Running() (bool, string) {
	printed, err := run("launchctl", "print", d.target())
	if err != nil {
		return false, printed
	}
	var account []string
	for line := range strings.Lines(printed) {
		if strings.HasPrefix(line, "\tstate = ") || strings.HasPrefix(line, "\tpid = ") || strings.HasPrefix(line, "\tlast exit") {
			account = append(account, strings.TrimSpace(line))
		}
	}
	return strings.Contains(printed, "\n\tstate = running"), strings.Join(account, "\n")
}

func (d launchd) Log(dataDir string) string {
	return fmt.Sprintf("tail -f %q", filepath.Join(dataDir, logName))
}
