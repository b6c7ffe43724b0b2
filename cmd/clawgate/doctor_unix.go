//go:build unix

package main

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// checkModes sees that this user can change the data directory and its secret files, and that no other can reach them.
func checkModes(dir string, secret ...string) (findings []finding) {
	var dirMode fs.FileMode
	for _, path := range append([]string{dir}, secret...) {
		info, err := os.Stat(path)
		if os.IsNotExist(err) {
			continue
		}
		if err == nil {
			err = unix.Access(path, unix.R_OK|unix.W_OK)
		}
		if err != nil {
			v := failed
			if info != nil && path == secret[0] && unix.Access(path, unix.R_OK) == nil {
				v = doubted // settings may be mounted read-only
			}
			findings = append(findings, found(v, "this user cannot change %s: %v. Run Clawgate as its owner, or mend that with chown and chmod u+rw", path, err)...)
			continue
		}
		switch mode := info.Mode().Perm(); {
		case path == dir && mode&0o022 != 0:
			dirMode, findings = mode, append(findings, found(failed, "other users can replace the files in %s: run chmod 700 on it", dir)...)
		case path == dir && mode&0o077 != 0:
			dirMode, findings = mode, append(findings, found(doubted, "other users can look into %s: run chmod 700 on it", dir)...)
		case mode&0o066 != 0 && dirMode&0o011 != 0:
			findings = append(findings, found(failed, "other users can open %s, with its secrets: run chmod 600 on it", path)...)
		case mode&0o066 != 0:
			findings = append(findings, found(doubted, "only its folder keeps other users from %s: run chmod 600 on it", path)...)
		}
	}
	if findings == nil {
		return found(passed, "only their owner can read them")
	}
	return findings
}

func freeSpace(dir string) (uint64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return uint64(disk.Bavail) * uint64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}
