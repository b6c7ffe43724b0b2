package files_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

type args = tooltest.Args

func TestMain(m *testing.M) { tooltest.Main(m) }

func newBench(t testing.TB) *tooltest.Bench { return tooltest.New(t, files.Tools()...) }

// gbHeader is 日期,商品,数量 in GB18030.
const gbHeader = "\xc8\xd5\xc6\xda,\xc9\xcc\xc6\xb7,\xca\xfd\xc1\xbf"

func TestC39OtherEncodingIsReportedThenReadByName(t *testing.T) {
	b := newBench(t)
	b.Write("sales.csv", gbHeader+"\r\n1,2,3\r\n")
	b.Fails("read_file", args{"path": "sales.csv"}, "line 1 of sales.csv is not UTF-8 text; call again with encoding")
	b.Fails("read_file", args{"path": "sales.csv", "encoding": "UTF8"}, "not UTF-8")
	b.Fails("read_file", args{"path": "sales.csv", "encoding": "shift_jis"}, "not SHIFT_JIS")
	b.Fails("read_file", args{"path": "sales.csv", "encoding": "klingon"}, "unknown")
	for _, name := range []string{"GB18030", "gbk", "gb2312"} {
		b.Gives("read_file", args{"path": "sales.csv", "encoding": name}, "1\t日期,商品,数量\n2\t1,2,3")
	}
	b.Gives("grep", args{"pattern": "^.*,.*,[^3]"}, "sales.csv:1:[not UTF-8; use read_file with encoding]")
	if got := b.Text("grep", args{"pattern": "商品"}); !strings.Contains(got, "not UTF-8") {
		t.Errorf("grep hid that it could not search the file: %s", got)
	}
}

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	b := newBench(t)
	for _, saved := range []string{
		"a\n中\n", "a\n中", "a\r\n中\r\n", "a\r中\r", "\ufeffa\r\n中",
		"\xff\xfea\x00\r\x00\n\x00\x2d\x4e", "\xfe\xff\x00a\x00\n\x4e\x2d",
	} {
		b.Write("f", saved)
		b.Gives("read_file", args{"path": "f"}, "1\ta\n2\t中")
		b.Gives("grep", args{"pattern": "^(a|中)$"}, "f:1:a\nf:2:中")
	}
}

func TestReadSaysWhatItFound(t *testing.T) {
	b := newBench(t)
	b.Write("three", "a\nb\n�\n")
	b.Write("empty", "")
	b.Write("image", "\x89PNG\r\n\x1a\n\x00\x00")
	b.Write("marked", "\ufeffa\xff")
	b.Write("half", "\xff\xfea\x00\x00\xd8")
	b.Gives("read_file", args{"path": "three", "offset": 1, "limit": 1}, "2\tb\n[More lines follow. Continue with offset=2.]")
	b.Gives("read_file", args{"path": "three", "offset": 2, "limit": 1}, "3\t�")
	b.Gives("read_file", args{"path": "three", "offset": 9}, "[Nothing at offset=9: the file ends with line 3.]")
	b.Gives("read_file", args{"path": "empty"}, "[The file is empty.]")
	b.Fails("read_file", args{"path": "image"}, "binary file; use run_command")
	b.Fails("read_file", args{"path": "marked"}, "not UTF-8")
	b.Fails("read_file", args{"path": "half"}, "is not UTF-16")
	b.Fails("read_file", args{"path": "."}, "list_dir")
	b.Fails("read_file", args{"path": "nope"}, b.Path("nope")+" does not exist")
}

func TestReadFileNamesTheToolForADocument(t *testing.T) {
	b := newBench(t)
	for _, c := range [][3]string{
		{"paper", "%PDF-1.7\n", "read_pdf"},
		{"合同.DOCX", "PK\x03\x04\x00", "read_word"},
		{"old.xls", "\xd0\xcf\x11\xe0\x00", "read_excel"},
	} {
		b.Write(c[0], c[1])
		b.Fails("read_file", args{"path": c[0]}, c[2]+" reads it")
	}
	b.Write("export.xls", "<table>")
	b.Gives("read_file", args{"path": "export.xls"}, "1\t<table>")
}

func TestC41FollowingThePagesGivesTheWholeMaskedFile(t *testing.T) {
	b := newBench(t)
	next := regexp.MustCompile(`\n\[.*?Continue with offset=(\d+)(?: and column=(\d+))?.*\]$`)
	line := rapid.Custom(func(t *rapid.T) string {
		size := rapid.SampledFrom([]int{0, 1, 40, 3000, tools.MaxBody - 22, 45_000}).Draw(t, "size") + rapid.IntRange(0, 4).Draw(t, "extra")
		return strings.Repeat(rapid.SampledFrom([]string{"a", "中", "😀"}).Draw(t, "filler"), size) +
			rapid.SampledFrom([]string{"", tooltest.Secret}).Draw(t, "ending")
	})
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 1, 6).Draw(t, "lines")
		end := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end")
		b.Write("f", strings.Join(lines, end)+end)
		got := make([]string, len(lines))
		for call := (args{"path": "f", "limit": rapid.IntRange(1, 7).Draw(t, "limit")}); ; {
			page := b.Text("read_file", call)
			hint := next.FindStringSubmatch(page)
			for row := range strings.SplitSeq(next.ReplaceAllString(page, ""), "\n") {
				number, content, _ := strings.Cut(row, "\t")
				n, err := strconv.Atoi(number)
				if err != nil {
					t.Fatalf("unnumbered row %.100q", row)
				}
				got[n-1] += content
			}
			if hint == nil {
				break
			}
			call["offset"], call["column"] = hint[1], hint[2]
		}
		for i, line := range lines {
			if want := strings.ReplaceAll(line, tooltest.Secret, "[secret]"); got[i] != want {
				t.Fatalf("line %d came back as %d bytes, want %d", i+1, len(got[i]), len(want))
			}
		}
	})
}

func BenchmarkReadEndOf100MB(b *testing.B) {
	bench := newBench(b)
	bench.Write("log", strings.Repeat(fmt.Sprintf("%099d\n", 7), 1_000_000))
	b.ReportAllocs()
	for b.Loop() {
		bench.Text("read_file", args{"path": "log", "offset": 999_990})
	}
}
