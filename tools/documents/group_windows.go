//go:build windows

package documents

import (
	"os"
	"os/exec"

	"github.com/clawgate/clawgate/internal/process"
	"github.com/clawgate/clawgate/tools/documents/converter"
)

func isolate(*exec.Cmd) {}

// leadGroup makes the worker's converters end with it.
func leadGroup() error { return process.Lead(converter.MaxMemory) }

func endGroup() { os.Exit(1) }
