//go:build windows

package converter

import "os/exec"

// limited sets nothing, as the caller's job object limits all that it starts.
func limited(program string, args []string) *exec.Cmd { return exec.Command(program, args...) }

func searchPath(own string) string { return own }
