// Package heap makes the collector run half as often, unless GOGC says otherwise.
// The heap is small, and is given back at rest.
//
// It does so on being imported, since Go initialises a package with so few imports
// before the large libraries, whose tables would put a collection into every start.
package heap

import (
	"os"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}
