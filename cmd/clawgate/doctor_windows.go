package main

import "golang.org/x/sys/windows"

func checkModes(string, ...string) []finding {
	return found(skipped, "Windows has no file modes: keep the data directory inside your user profile")
}

func freeSpace(dir string) (free uint64, _ error) {
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &free, nil, nil)
	}
	return free, err
}
