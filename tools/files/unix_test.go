//go:build unix

package files_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestReplacingKeepsModeAndLinks(t *testing.T) {
	b := newBench(t)
	b.Write("script", "a")
	b.Link("link", "script")
	tooltest.Check(t, os.Chmod(b.Path("script"), 0o772))
	b.Text("write_file", args{"path": "link", "content": "b"})
	b.Text("edit_file", args{"path": "link", "old_text": "b", "new_text": "c"})
	b.Holds("script", "c")
	if info, err := os.Stat(b.Path("script")); err != nil || info.Mode() != 0o772 {
		t.Errorf("got %v, %v", info, err)
	}
	tooltest.Check(t, os.Chmod(b.Path("script"), 0o444))
	b.Fails("write_file", args{"path": "script", "content": "d"}, "read-only")
}

// A limit on file size makes a write fail part way, as a full disk does.
func TestFullDiskLosesNothing(t *testing.T) {
	const room = 8 << 20
	b := newBench(t)
	tooMuch := strings.Repeat("x", room+1)
	b.Write("f", "precious")
	b.Write("big", tooMuch)
	var limit syscall.Rlimit
	tooltest.Check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	tooltest.Check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: limit.Max}))
	defer func() { tooltest.Check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()

	b.Fails("write_file", args{"path": "f", "content": tooMuch}, "f: file too large")
	b.Fails("append_file", args{"path": "f", "content": tooMuch}, "f: file too large")
	b.Fails("edit_file", args{"path": "f", "old_text": "p", "new_text": tooMuch}, "f: file too large")
	b.Fails("send_file", args{"path": "big"}, "could not be copied")
	b.Holds("f", "precious")
	b.Gives("glob", args{"pattern": "*"}, "big\nf")
	if copies, _ := os.ReadDir(b.Spool); len(copies) != 0 {
		t.Errorf("the spool holds %v", copies)
	}
}

func TestPipesHoldUpNoTool(t *testing.T) {
	b := newBench(t)
	b.Write("f", "x")
	tooltest.Check(t, syscall.Mkfifo(b.Path("pipe"), 0o600))
	tooltest.Check(t, syscall.Mkfifo(b.Outside+"/pipe", 0o600))
	for _, pipe := range []string{"pipe", b.Outside + "/pipe"} {
		for _, path := range []string{pipe, pipe + "/below"} {
			for tool, call := range map[string]args{
				"read_file": {}, "send_file": {}, "list_dir": {}, "cd": {}, "grep": {"pattern": "x"}, "glob": {"pattern": "*"},
				"write_file": {"content": "x"}, "append_file": {"content": "x"}, "edit_file": {"old_text": "x", "new_text": "y"},
			} {
				call["path"] = path
				b.Fails(tool, call, "not a ")
			}
		}
	}
	b.Gives("grep", args{"pattern": "x"}, "f:1:x")
	b.Gives("list_dir", nil, "file\t1\tf\nother\t-\tpipe")
}

func TestSearchesFollowNoLink(t *testing.T) {
	b := newBench(t)
	b.Write("mine.txt", "word")
	b.Write("../chat2/theirs.txt", "word")
	b.Link("folder", b.Outside)
	b.Link("file", "../chat2/theirs.txt")
	b.Gives("grep", args{"pattern": "word"}, "mine.txt:1:word")
	b.Gives("glob", args{"pattern": "{**,folder,../chat2}/*.txt"}, "mine.txt")
	b.Gives("list_dir", nil, "link\t-\tfile\nlink\t-\tfolder\nfile\t4\tmine.txt")
}
