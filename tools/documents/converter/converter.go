// Package converter runs the installed programs that read documents. They work
// in the current folder, which is also their home, and get no other environment.
package converter

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// MaxMemory is the most bytes that a program may allocate, where the system enforces it.
const MaxMemory = 2 << 30

// ErrMissing says that a program is not installed.
var ErrMissing = errors.New("not installed")

// Run returns a program's output, and what it complained of.
func Run(program string, args ...string) (output, complaints string, err error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", "", fmt.Errorf("%s is %w", program, ErrMissing)
	}
	here, err := os.Getwd()
	if err != nil {
		return "", "", err
	}
	var stdout, stderr bytes.Buffer
	cmd := limited(path, args)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = []string{"PATH=" + searchPath(filepath.Dir(path)), "HOME=" + here, "TMPDIR=" + here, "TEMP=" + here, "LC_ALL=C.UTF-8"}
	err = confined(cmd, path, here)
	return stdout.String(), stderr.String(), err
}
