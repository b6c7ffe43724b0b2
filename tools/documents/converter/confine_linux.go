package converter

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// systemPaths hold programs, libraries, fonts and their settings.
var systemPaths = []string{
	"/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/home/linuxbrew", "/proc", "/sys",
	"/etc/alternatives", "/etc/fonts", "/etc/libreoffice", "/etc/ghostscript", "/etc/ld.so.cache", "/etc/passwd", "/etc/nsswitch.conf",
	"/var/cache/fontconfig", "/var/lib/libreoffice", "/var/spool/libreoffice", "/dev/urandom",
}

// confined runs cmd under Landlock, as far as the kernel has it. Whatever a document
// makes of the program, it then has no TCP, and no files but the system's and those in dir.
func confined(cmd *exec.Cmd, program, dir string) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the restricted thread ends with this goroutine
		if err := restrictThread(program, dir); err != nil {
			done <- err
			return
		}
		done <- cmd.Run()
	}()
	return <-done
}

func restrictThread(program, dir string) error {
	rules := []landlock.Rule{
		landlock.RWDirs(dir).WithRefer(),
		landlock.RWFiles(os.DevNull),
		landlock.PathAccess(ll.AccessFSMakeSock|ll.AccessFSRemoveFile, "/tmp").IgnoreIfMissing(), // LibreOffice insists on a socket there
	}
	installed, _ := filepath.EvalSymlinks(program)                                        // or else it will not start
	if prefix := filepath.Dir(filepath.Dir(installed)); !strings.HasPrefix(dir, prefix) { // as a home folder would hold the gateway's data
		installed = prefix
	}
	for _, path := range append([]string{installed}, systemPaths...) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	for _, version := range []landlock.Config{landlock.V6, landlock.V4, landlock.V2} {
		set, flags, err := version.NewRulesetFD(rules...)
		if err != nil {
			continue
		}
		defer unix.Close(set)
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		return ll.LandlockRestrictSelf(set, flags)
	}
	return nil
}
