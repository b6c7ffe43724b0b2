package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/clawgate/clawgate/store"
)

// Without its locks, another process that reads the database would take itself for the last, and delete the journal.
func TestASearchOfTheDataDirectoryLeavesTheDatabaseLocked(t *testing.T) {
	story(t, func(w *world) {
		var file syscall.Stat_t
		w.check(syscall.Stat(filepath.Join(w.dir, store.FileName), &file))
		locked := func() bool {
			locks, _ := os.ReadFile("/proc/locks")
			return strings.Contains(string(locks), fmt.Sprint(":", file.Ino, " "))
		}
		if !locked() {
			w.Skip("this system does not show locks")
		}
		w.writeFile(filepath.Join(w.dir, "notes.txt"), "a needle")
		w.has(w.ada.tries("grep", args{"pattern": "needle", "path": w.dir}), "a needle")
		w.equal("locked", locked(), true)
	})
}
