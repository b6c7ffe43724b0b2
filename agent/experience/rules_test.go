package experience

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

func TestRequestsHaveASignatureAndAnObject(t *testing.T) {
	for message, want := range map[string]string{
		"Hello! How are you?":                             "",
		"I have an issue with all of this":                "",
		"clean up my wording and/or tone":                 "",
		"Clean up /srv/papers.":                           "directory clean-up, folder, risky",
		`DELETE old logs in C:\Reports\2020`:              "directory clean-up, folder, risky",
		"帮我清理/srv/论文/old目录":                               "directory clean-up, folder, risky",
		"remove ~/notes/a.txt":                            "directory clean-up, file, risky",
		"不要删除这个文件夹":                                       "directory clean-up, folder, risky, doubtful",
		"delete the PDFs and photos in the folder":        "directory clean-up, document, risky, doubtful",
		"remove empty rows from Q3.XLSX":                  "file processing, spreadsheet, risky",
		"总结这份合同":                                          "file processing, document",
		"convert every PDF in the folder":                 "batch job, document, risky",
		"批量重命名照片":                                         "batch job, image, risky",
		"write a literature review of these":              "literature review, paper",
		"写一篇文献综述":                                         "literature review, paper",
		"triage https://github.com/acme/reports/issues/7": "GitHub work, issue",
		"review the GitHub pull request":                  "GitHub work, pull request",
		"fix main.go":                                     "coding, source code",
		"summarise https://example.com/delete/papers":     "web research, web page",
	} {
		got := taskOf(store.Message{Text: message})
		parts := []string{got.signature, got.object, map[bool]string{true: "risky"}[got.risky], map[bool]string{true: "doubtful"}[got.doubtful]}
		if got := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ", "); got != want {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
	if got := taskOf(store.Message{Text: strings.Repeat("word ", 500) + "clean the folder"}); got != (task{cleanUp, folder, true, true}) {
		t.Errorf("a message that is not read in full gives %+v", got)
	}
	if got := taskOf(store.Message{Text: "summarise", Attachments: []store.Attachment{{Name: "delete papers.xlsx"}}}); got != (task{signature: fileProcessing, object: spreadsheet}) {
		t.Errorf("an attachment gives %+v", got)
	}
}

var shell = []*tools.Tool{tools.New(tools.Tool{Name: "run_command", Reach: tools.Host}, struct{}{},
	func(context.Context, tools.Env, struct{}) (tools.Result, error) { return tools.Result{}, nil })}

func runs(command string) store.Call {
	arguments, _ := json.Marshal(map[string]string{"command": command})
	return store.Call{Name: "run_command", Arguments: string(arguments)}
}

func TestCommandsAreKnownByTheirGravestProgram(t *testing.T) {
	for command, want := range map[string]string{
		"ls old && /bin/rm -r old":         "run_command (rm) delete",
		"find . -print0 | xargs -0 rm":     "run_command (rm) delete",
		"find . -name '*.tmp' -delete":     "run_command (find -delete) delete",
		"rsync --dry-run a b":              "run_command (rsync --dry-run) read",
		"grep rm notes":                    "run_command (grep) read",
		"./acme-payroll --password=hunter": "run_command ",
	} {
		if step, does := describe(runs(command), shell); step+" "+string(does) != want {
			t.Errorf("%q is %q, %q; want %q", command, step, does, want)
		}
	}
}

func TestALookCountsAsAPreviewOnlyIfItsResultWasSeen(t *testing.T) {
	reply := func(calls ...store.Call) []store.Step {
		steps := []store.Step{{Role: store.RoleAssistant, Detail: store.StepDetail{Calls: calls}}}
		for _, call := range calls {
			steps = append(steps, call.Result("", false))
		}
		return steps
	}
	if got := precautionsIn(actionsOf(reply(runs("ls"), runs("rm a")), shell)); got != nil {
		t.Errorf("calls made together advise %q", got)
	}
	if got := precautionsIn(actionsOf(slices.Concat(reply(runs("ls")), reply(runs("rm a"))), shell)); !slices.Equal(got, []string{precautions[0].advice}) {
		t.Errorf("calls made in turn advise %q", got)
	}
}

func TestNothingOfACallOrItsErrorIsKept(t *testing.T) {
	const private = "zq7"
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{private, "/" + private, " ", ";", "__", "_", "-", "rm", "find", "list", "xargs ", "--dry-run", "does not exist", "\n", "删"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "text"), "")
		program, _ := describe(runs(text), shell)
		tool, _ := describe(store.Call{Name: text, Arguments: text}, shell)
		if kept := fmt.Sprint(program, tool, adviceOn(text), adviceOnCorrection(text), taskOf(store.Message{Text: text})); strings.Contains(kept, private) {
			t.Fatalf("%q is kept", kept)
		}
	})
}

func BenchmarkTaskOf(b *testing.B) {
	for name, text := range map[string]string{
		"plain": "Hello! What is the capital of Peru?", "Chinese": "帮我清理/srv/old目录里的旧日志", "100KB": strings.Repeat("see a/b.txt 以及 more words ", 3400),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				taskOf(store.Message{Text: text})
			}
		})
	}
}
