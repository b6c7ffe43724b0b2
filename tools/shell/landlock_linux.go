package shell

import (
	"fmt"
	"os"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock's interface that add something which confinement uses.
const (
	renameVersion   = 2 // files can move between a workspace's folders
	truncateVersion = 3
	signalVersion   = 6
	socketVersion   = 9
)

// restrictions returns all that a version can restrict but the network. It is
// not best-effort, so a kernel that lacks any of it gives an error.
func restrictions(version int) landlock.Config {
	c := map[int]landlock.Config{
		renameVersion: landlock.V2, truncateVersion: landlock.V3, signalVersion: landlock.V6, socketVersion: landlock.V9,
	}[version]
	c.HandledAccessNet = 0
	return c
}

// landlockVersion asks by making rule sets, as the library also knows which kernels are faulty.
func landlockVersion() int {
	for _, version := range []int{socketVersion, signalVersion, truncateVersion, renameVersion} {
		if set, _, err := restrictions(version).NewRulesetFD(); err == nil {
			unix.Close(set)
			return version
		}
	}
	return 0
}

// restrict puts the calling thread under Landlock.
func (p plan) restrict(temp string) error {
	c := restrictions(p.Means.Landlock)
	rules := []landlock.Rule{
		landlock.RWDirs(p.Workspace, temp).WithRefer().WithResolveUnix(),
		landlock.RWFiles(os.DevNull, "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom").WithIoctlDev().IgnoreIfMissing(),
		landlock.PathAccess(ll.AccessFSReadDir, slices.DeleteFunc(carve(settingsFolder, p.Hidden), isFile)...).IgnoreIfMissing(),
	}
	for _, path := range p.readablePaths() {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rules = append(rules, landlock.RODirs(path).IgnoreIfMissing())
		} else if err == nil {
			rules = append(rules, landlock.ROFiles(path).IgnoreIfMissing())
		}
	}
	switch shared := resolved(sharedMemory); {
	case p.Means.Namespaces:
		rules = append(rules, landlock.RWDirs(p.scratchFolders()...).IgnoreIfMissing())
	case !slices.ContainsFunc(p.Hidden, func(hidden string) bool { return within(shared, hidden) }):
		// It is the host's, so this is the least with which semaphores work: names cannot be listed.
		const use = ll.AccessFSMakeReg | ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveFile
		rules = append(rules, landlock.PathAccess(use, shared).IgnoreIfMissing())
	}
	set, flags, err := c.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(set)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(set, flags))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}
