//go:build !linux

package converter

import "os/exec"

func confined(cmd *exec.Cmd, _, _ string) error { return cmd.Run() }
