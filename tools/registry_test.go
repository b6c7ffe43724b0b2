package tools_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/self"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/files"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
	"github.com/clawgate/clawgate/tools/shell"
)

func TestMain(m *testing.M) {
	self.Play(shell.Role)
	tooltest.Main(m)
}

func builtIn() []*tools.Tool {
	return slices.Concat(files.Tools(), dialog.Tools(), []*tools.Tool{shell.Tool(shell.Config{})})
}

func TestSloppyCallsMeanTheSameAsCleanOnes(t *testing.T) {
	b := tooltest.New(t, builtIn()...)
	for _, c := range []struct{ name, sloppy, cleanName, clean string }{
		{"read", `{"file_path":"a","offset":"3","limit":10.0}`, "read_file", `{"path":"a","offset":3,"limit":10}`},
		{"readFile", `{"path":"./x/../a","offset":null,"limit":"","extra":null}`, "read_file", `{"path":"a","limit":2000}`},
		{"read_file", `"{\"path\":\"a\"}"`, "read_file", `{"path":"a"}`},
		{"read_file", `{"path":"a","filePath":"a"}`, "read_file", `{"path":"a"}`},
		{"write", `{"path":"a","content":1.50}`, "write_file", `{"path":"a","content":"1.50"}`},
		{"edit", `{"path":"a","oldString":"x","new_string":"","replaceAll":"True"}`, "edit_file", `{"path":"a","old_text":"x","new_text":"","replace_all":true}`},
		{"list_dir", ``, "list_dir", `{"path":"."}`},
		{"list_dir", `null`, "list_dir", `{}`},
		{"exec", `{"cmd":"ls","onHost":true}`, "run_command", `{"command":"ls","timeout":300,"on_host":true}`},
		{"user_input", `{"question":"?","options":"[1,\"b\"]"}`, "user_input", `{"question":"?","options":["1","b"]}`},
	} {
		got, want := b.Prepare(c.name, c.sloppy), b.Prepare(c.cleanName, c.clean)
		if got.Tool != want.Tool || !slices.Equal(got.Arguments(), want.Arguments()) {
			t.Errorf("%s %s: got %v, want %v", c.name, c.sloppy, got.Arguments(), want.Arguments())
		}
	}
}

func TestBadCallsSayWhatToChange(t *testing.T) {
	b := tooltest.New(t, builtIn()...)
	for _, c := range []struct{ name, arguments, want string }{
		{"browse", `{}`, `no tool "browse"; the tools are read_file, `},
		{tooltest.Secret, `{}`, `no tool "[secret]"`},
		{"read_file", `{}`, "path is required"},
		{"read_file", `{"path":""}`, "path is empty"},
		{"read_file", `{"path":"a\u0000"}`, "NUL"},
		{"read_file", `{"path":"` + strings.Repeat("a/", 3000) + `"}`, "longer than"},
		{"read_file", `{"path":"a","pages":1}`, `no parameter "pages", only path, offset, limit, encoding`},
		{"read_file", `{"path":"a","file_path":"b"}`, "given twice"},
		{"read_file", `{"path":"a","offset":1.5}`, "offset must be a whole number"},
		{"read_file", `{"path":"a","offset":"NaN"}`, "offset must be a whole number"},
		{"read_file", `{"path":"a","offset":-1}`, "negative"},
		{"read_file", `{"path":["a"]}`, "path must be a string"},
		{"read_file", `["a"]`, "must be a JSON object"},
		{"read_file", `{"path":"a"}{"path":"b"}`, "not valid JSON"},
		{"write_file", `{"path":"a","content":"cut sho`, "smaller calls"},
		{"write_file", `{"path":"a","content":null}`, "content is required"},
		{"write_file", `{"path":"a/","content":""}`, "must name a file"},
		{"grep", `{"pattern":"f(","ignore_case":"maybe"}`, "true or false"},
		{"grep", `{"pattern":"f("}`, "missing closing )"},
		{"glob", `{"pattern":"*/../../*"}`, `".." only`},
		{"glob", `{"pattern":"{a,b}{a,b}{a,b}{a,b}{a,b}"}`, "too many"},
		{"glob", `{"pattern":"[a"}`, "brackets"},
		{"run_command", `{"command":"ls","timeout":60000}`, "in seconds"},
		{"run_command", `{"command":" "}`, "command is empty"},
		{"user_input", `{"question":"?","options":[1,2,3,4,5,6,7,8,9,10,11]}`, "at most 10"},
		{"user_input", `{"question":"?","options":"a, b"}`, "must be an array"},
		{"user_input", `{"question":"?","options":[{"label":"a"}]}`, "options item 1 must be a string"},
		{"user_input", `{"question":"?","required_for":"fun"}`, "one of scope"},
		{"final_answer", `{"text":"\n"}`, "text is empty"},
	} {
		if _, err := b.Registry.Prepare(c.name, c.arguments, b.Scope); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.60s: got %v, want %q", c.name, c.arguments, err, c.want)
		}
	}
}

func TestApproverSeesEveryEffectiveArgument(t *testing.T) {
	b := tooltest.New(t, builtIn()...)
	b.WorkDir = filepath.Join(b.Workspace, "sub")
	call := b.Prepare("exec", `{"command":"echo \"a\"\t<b>"}`)
	want := []tools.Argument{{"command", "echo \"a\"\t<b>"}, {"working_dir", b.WorkDir}, {"timeout", "300"}, {"on_host", strconv.FormatBool(shell.Unconfined() != nil)}}
	if got := call.Arguments(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if call.OnHost() == call.Confined || !call.Writes() {
		t.Error("a command is confined or else on the host, and may write")
	}
	if read, write := b.Prepare("read", `{"path":"a"}`), b.Prepare("write", `{"path":"a","content":""}`); read.Writes() || !write.Writes() || write.OnHost() {
		t.Error("of read_file and write_file, only the second writes, and neither runs a program")
	}
	if _, err := os.Stat(b.Workspace); err == nil {
		t.Error("preparing calls made the workspace")
	}
}

func BenchmarkNewRegistry(b *testing.B) {
	for b.Loop() {
		tools.NewRegistry(secret.Masker{}, builtIn()...)
	}
}

func BenchmarkFirstOffer(b *testing.B) {
	for b.Loop() {
		for _, tool := range builtIn() {
			tool.Schema()
		}
	}
}

func BenchmarkSmallCall(b *testing.B) {
	bench := tooltest.New(b, builtIn()...)
	bench.Write("notes.txt", strings.Repeat("a line of notes\n", 50))
	for _, c := range [][2]string{
		{"read_file", `{"path":"notes.txt"}`},
		{"write_file", `{"path":"out.txt","content":"hello"}`},
		{"run_command", `{"command":"echo hello","on_host":true}`},
	} {
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if r := bench.Prepare(c[0], c[1]).Run(context.Background()); r.Failed {
					b.Fatal(r.Text)
				}
			}
		})
	}
}
