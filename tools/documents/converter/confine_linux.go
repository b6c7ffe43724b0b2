package converter

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// systemPaths hold programs, libraries, fonts and their settings. No prefix is named
// whole, since the gateway's data may lie in one, as in /usr/src/app or /usr/local/var.
var systemPaths = []string{
	"/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/proc", "/sys",
	"/usr/bin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/share", "/usr/local/lib", "/usr/local/share/fonts",
	"/home/linuxbrew/.linuxbrew/Cellar", "/home/linuxbrew/.linuxbrew/lib", "/home/linuxbrew/.linuxbrew/etc/fonts",
	"/etc/alternatives", "/etc/fonts", "/etc/libreoffice", "/etc/ghostscript", "/etc/ld.so.cache", "/etc/passwd", "/etc/nsswitch.conf",
	"/var/cache/fontconfig", "/var/lib/libreoffice", "/var/spool/libreoffice", "/dev/urandom",
}

// work is what a program may do in its folder. It can make no link there, which
// would lead whoever reads its output, unconfined, to any file.
const work = ll.AccessFSReadFile | ll.AccessFSReadDir | ll.AccessFSWriteFile | ll.AccessFSMakeReg | ll.AccessFSMakeDir |
	ll.AccessFSRemoveFile | ll.AccessFSRemoveDir | ll.AccessFSRefer | ll.AccessFSTruncate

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

// installation returns what a program needs of the place where it is installed,
// which may be a home folder.
func installation(program string) []string {
	program, _ = filepath.EvalSymlinks(program) // or else it will not start
	folder := filepath.Dir(program)
	if filepath.Base(folder) == "program" { // LibreOffice's own layout
		return []string{filepath.Dir(folder)}
	}
	paths := []string{program}
	for _, part := range []string{"lib", "lib64", "etc/fonts", "share/fonts", "share/poppler", "share/antiword"} {
		paths = append(paths, filepath.Join(folder, "..", part))
	}
	return paths
}

func restrictThread(program, dir string) error {
	rules := []landlock.Rule{
		landlock.RWFiles(os.DevNull),
		landlock.PathAccess(ll.AccessFSMakeSock, socketFolder).IgnoreIfMissing(),
	}
	for _, path := range append(installation(program), systemPaths...) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path))
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path))
		}
	}
	for _, version := range []landlock.Config{landlock.V9, landlock.V6, landlock.V4, landlock.V3, landlock.V2} {
		set, flags, err := version.NewRulesetFD(append(rules, landlock.PathAccess(work&version.HandledAccessFS, dir))...)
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
