package main

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// workersIn returns the processes whose working directory lies, or lay, in dir.
func workersIn(dir string) (pids []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, dir+"/") {
			pids = append(pids, filepath.Base(filepath.Dir(link)))
		}
	}
	return pids
}

func TestDocumentWorkerAndItsConverterDieWithTheGateway(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("processes are found through /proc")
	}
	programs := filepath.Join(t.TempDir(), "bin")
	s := newScene(t, obedient)
	for path, content := range map[string]string{
		filepath.Join(programs, "soffice"): "#!/bin/sh\nsleep 600 &\nwait",
		s.workspace(2, "slow.doc"):         `{\rtf1 text}`,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", programs)
	s.start()
	s.member(2).Say(`call read_word {"path": "slow.doc"}`)
	cache := filepath.Join(s.Dir, "cache")
	s.until("the worker, the converter and its child run", func() bool { return len(workersIn(cache)) == 3 })
	s.Kill()
	s.until("they have ended", func() bool { return len(workersIn(cache)) == 0 })
	if left, _ := filepath.Glob(filepath.Join(cache, "jobs", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
