package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestWriteAndAppendMakeFolders(t *testing.T) {
	b := newBench(t)
	b.Text("write_file", args{"path": "a/季度 报表/one.txt", "content": "first"})
	b.Text("write_file", args{"path": "a/季度 报表/one.txt", "content": "2nd"})
	b.Holds("a/季度 报表/one.txt", "2nd")
	b.Text("append_file", args{"path": "../chat2/x/y/log", "content": "1\n"})
	b.Text("append_file", args{"path": "../chat2/x/y/log", "content": "2\n"})
	b.Holds("../chat2/x/y/log", "1\n2\n")
	b.Fails("write_file", args{"path": "a", "content": ""}, "is a folder")
	b.Fails("append_file", args{"path": "a", "content": ""}, "is a folder")
}

func TestAppendFollowsTheFilesConventions(t *testing.T) {
	b := newBench(t)
	long := "x" + strings.Repeat("😀", 5000)
	for _, c := range []struct{ before, encoding, added string }{
		{"a\r\n", "", "日期\r\n"},
		{long, "", "日期\n"},
		{"\xff\xfea\x00\r\x00\n\x00", "", "\xe5\x65\x1f\x67\r\x00\n\x00"},
		{gbHeader + "\n", "gb18030", gbHeader[:4] + "\n"},
	} {
		b.Write("f", c.before)
		b.Text("append_file", args{"path": "f", "content": "日期\n", "encoding": c.encoding})
		b.Holds("f", c.before+c.added)
	}
	b.Write("f", gbHeader)
	b.Fails("append_file", args{"path": "f", "content": "日期"}, "not UTF-8")
	b.Holds("f", gbHeader)
}

func TestEditChangesOnlyTheMatch(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ before, old, with, encoding, after string }{
		{"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "", "x\r\ny\r\nz\r\nc\r\n"},
		{"a\r\nb\r\n", "b", "b\nc", "", "a\r\nb\r\nc\r\n"},
		{"a\r\nb\r\n", "\nb", "", "", "a\r\n"},
		{"a\nb\r\nc\r\nd\n", "b\nc", "x\ny", "", "a\nx\r\ny\r\nd\n"},
		{"a\rb\rc", "a\nb", "b\na", "", "b\ra\rc"},
		{"a\r\nb", "\r\n", "\n", "", "a\nb"},
		{"\ufeffa $1", "a", "$0", "", "\ufeff$0 $1"},
		{"\xff\xfea\x00\r\x00\n\x00", "a\n", "中\n", "", "\xff\xfe\x2d\x4e\r\x00\n\x00"},
		{gbHeader, "商品,数量", "日期", "gb18030", gbHeader[:5] + gbHeader[:4]},
	} {
		b.Write("f", c.before)
		b.Text("edit_file", args{"path": "f", "old_text": c.old, "new_text": c.with, "encoding": c.encoding})
		b.Holds("f", c.after)
	}
}

func TestRefusedEditLeavesTheFileAlone(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ content, old, encoding, want string }{
		{"abc", "x", "", "is not in it"},
		{"a \n\tb", "a\n  b", "", "white space"},
		{"a a a", "a", "", "3 times"},
		{"aaa", "aa", "", "2 times"},
		{gbHeader + "a", "a", "", "not UTF-8"},
		{gbHeader + "a\xff", "a", "gbk", "not GBK"},
		{"caf\xe9", "c", "windows-1252", "lacks a character"},
		{"a\x00", "a", "", "binary"},
	} {
		b.Write("f", c.content)
		b.Fails("edit_file", args{"path": "f", "old_text": c.old, "new_text": "中", "encoding": c.encoding}, c.want)
		b.Holds("f", c.content)
	}
}

func TestEditOfCRLFFileEqualsEditOfLFFile(t *testing.T) {
	b := newBench(t)
	text := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.SampledFrom([]rune("ab中\n")), least, most, -1)
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	rapid.Check(t, func(t *rapid.T) {
		old, with := text(1, 3).Draw(t, "old"), text(0, 3).Draw(t, "with")+"!"
		content := text(0, 20).Draw(t, "before") + old + text(0, 20).Draw(t, "after") + "\n"
		b.Write("f", crlf(content))
		b.Text("edit_file", args{"path": "f", "old_text": old, "new_text": with, "replace_all": true})
		if got, _ := os.ReadFile(b.Path("f")); string(got) != crlf(strings.ReplaceAll(content, old, with)) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestSendCopiesTheFileAsItIs(t *testing.T) {
	b := newBench(t)
	b.Write("out/季度报表.xlsx", "first")
	got := b.Run("send_file", args{"path": "out/季度报表.xlsx", "caption": "Q1 " + tooltest.Secret}).File
	b.Write("out/季度报表.xlsx", "second")
	if got == nil || got.Name != "季度报表.xlsx" || got.Size != 5 || got.Caption != "Q1 [secret]" || filepath.Dir(got.Path) != b.Spool {
		t.Fatalf("got %+v", got)
	}
	if content, err := os.ReadFile(got.Path); string(content) != "first" {
		t.Errorf("the copy holds %q (%v)", content, err)
	}

	b.Write("empty", "")
	b.Write("huge", "")
	tooltest.Check(t, os.Truncate(b.Path("huge"), 50<<20+1))
	for path, want := range map[string]string{"out": "is a folder", "empty": "is empty", "huge": "limit of 50 MB"} {
		b.Fails("send_file", args{"path": path}, want)
	}
	if copies, _ := os.ReadDir(b.Spool); len(copies) != 1 {
		t.Errorf("the spool holds %v", copies)
	}
}
