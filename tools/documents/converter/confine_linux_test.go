package converter

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestProgramIsKeptToItsFolder(t *testing.T) {
	if version, _ := ll.LandlockGetABIVersion(); version < 2 {
		t.Skip("there is no Landlock")
	}
	home := t.TempDir()
	t.Chdir(t.TempDir())
	program, diary := filepath.Join(home, "bin", "convert"), filepath.Join(home, "diary")
	tooltest.Check(t, os.Mkdir(filepath.Dir(program), 0o700))
	tooltest.Check(t, os.WriteFile(program, []byte("#!/bin/sh\neval \"$1\""), 0o700))
	tooltest.Check(t, os.WriteFile(diary, []byte("private"), 0o600))
	for command, allowed := range map[string]bool{
		"mkdir a && echo 1 >a/b && echo 2 >a/b && cat a/b && rm -r a": true,

		"cat " + diary: false, "echo >>" + diary: false, "rm " + diary: false,
		"ln " + diary + " hard": false, "ln -s " + diary + " soft": false,
	} {
		if _, complaints, err := Run(program, command); (err == nil) != allowed {
			t.Errorf("%s: %v, %s", command, err, complaints)
		}
	}
}

func TestSocketIsTheOneThatLibreOfficeLeaves(t *testing.T) {
	if version, _ := ll.LandlockGetABIVersion(); version < 2 {
		t.Skip("there is no Landlock")
	}
	if _, err := exec.LookPath("soffice"); err != nil {
		t.Skip("soffice is not installed")
	}
	dir := t.TempDir()
	t.Chdir(dir)
	profile := "file://" + dir + "/%E8%8C%B6%20profile"
	_, complaints, _ := Run("soffice", "-env:UserInstallation="+profile, "--headless", "--terminate_after_init")
	if err := os.Remove(socketOf(profile)); err != nil {
		t.Error(err, strings.TrimSpace(complaints))
	}
}
