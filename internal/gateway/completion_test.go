package gateway_test

import (
	"os"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
)

func promises(checks ...args) model.Reply {
	return calls("completion", args{"action": "register", "checks": checks, "on_fail": "Write it."})
}

var promisesReport = promises(args{"type": "file_non_empty", "path": "report.md"})

// replying has the model give these replies in turn, whatever it is asked.
func (w *world) replying(replies ...model.Reply) {
	w.model.Forget()
	w.model.Script(model.Replies(replies...))
}

func TestFalseClaimOfAFileIsCaughtAndRepairedOnce(t *testing.T) {
	claim := slowly(4*time.Second, answer("I have saved report.md for you, as you asked."))
	type outcome struct {
		repair []model.Reply
		told   string
	}
	stories(t, map[string]outcome{
		"repaired":   {[]model.Reply{calls("write_file", args{"path": "report.md", "content": "x"}), answer("Now it is there.")}, "Now it is there."},
		"persistent": {[]model.Reply{claim}, "report.md does not exist"},
		"empty":      {[]model.Reply{calls("write_file", args{"path": "report.md", "content": ""}), claim}, "report.md is empty"},
		"evasive": {[]model.Reply{together(
			calls("completion", args{"action": "clear"}), calls("completion", args{"action": "update", "max_attempts": 3}),
			calls("completion", args{"action": "update", "checks": []args{{"type": "directory_exists", "path": "."}}}),
		), claim}, "report.md does not exist"},
	}, func(w *world, o outcome) {
		w.replying(append([]model.Reply{promisesReport, asks("Sure?"), claim}, o.repair...)...)
		w.bob.says("write a report")
		w.restart() // the contract outlasts a pause
		w.bob.says("yes")
		w.settle()
		w.lacks(w.bob.gets("Sure?", o.told).Text, "I have saved")
		w.has(w.prompt(), "checks failed", "report.md does not exist\nWrite it.")
		w.wantModelCalls(3 + len(o.repair))
		for _, draft := range w.telegram.Drafts(w.bob.chat) {
			w.lacks(draft.Text, "I have saved")
		}

		w.replying(answer("Hello."))
		w.bob.says("hello") // it lasted one turn
		w.bob.gets("Hello.")
	})
}

func TestEachTypeOfCheck(t *testing.T) {
	type trial struct {
		check        args
		answer, told string
	}
	xlsx := args{"type": "artifact_expected", "artifact_type": "Excel"}
	stories(t, map[string]trial{
		"file":         {args{"type": "file_exists", "path": "blank.xlsx"}, "Done.", "Done."},
		"not a file":   {args{"type": "file_exists", "path": "out"}, "Done.", "out is not a file"},
		"not a folder": {args{"type": "directory_exists", "path": "blank.xlsx"}, "Done.", "is not a folder"},
		"folder":       {args{"type": "directory_non_empty", "path": "out"}, "Done.", "Done."},
		"empty folder": {args{"type": "directory_non_empty", "path": "void"}, "Done.", "void is empty"},
		"named":        {xlsx, `See **out/Q1 合同\_a.XLSX**.`, "See"},
		"in Chinese":   {xlsx, "已保存到out/Q1 合同_a.XLSX里", "已保存"},
		"misnamed":     {xlsx, "See blank.xlsx, new.xlsx and x/out/Q1 合同_a.XLSX", "no excel file"},
	}, func(w *world, tr trial) {
		w.writeFile(w.bob.file("out/Q1 合同_a.XLSX"), "x")
		w.writeFile(w.bob.file("blank.xlsx"), "")
		w.check(os.Mkdir(w.bob.file("void"), 0o700))
		w.replying(promises(tr.check), answer(tr.answer))
		w.bob.says("go")
		w.bob.gets(tr.told)
	})
}

func TestChecksAreJudgedWhenRegisteredAndWhenRun(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.cyd.file("private"), "x")
		for want, check := range map[string]args{
			"no check of the type": {"type": "looks_good"}, "needs a path": {"type": "file_exists"},
			"may not be used": {"type": "file_exists", "path": w.cyd.file("private")}, "has no manifest": {"type": "manifest_done", "manifest_id": "m7"},
		} {
			w.has(w.bob.tries("completion", args{"checks": []args{check}}), "Error", want)
		}
		w.replying(promisesReport, calls("completion", args{"action": "clear"}), answer("Never mind."))
		w.bob.says("go")
		w.has(w.bob.newest().Text, "Never mind.")

		w.replying(promisesReport, after(time.Minute, answer("Saved.")), answer("Saved."))
		w.bob.says("go")
		w.check(os.MkdirAll(w.bob.file(""), 0o700))
		w.check(os.Symlink(w.cyd.file("private"), w.bob.file("report.md")))
		w.wait(time.Minute)
		w.has(w.bob.newest().Text, "report.md could not be checked")
	})
}

func TestManifestMustBeFinishedAndItsFailuresNamed(t *testing.T) {
	story(t, func(w *world) {
		w.replying(calls("manifest", args{"action": "create", "items": []string{"in/a_1.pdf"}}),
			calls("completion", args{"checks": []args{{"type": "manifest_done", "manifest_id": "m1"}}, "max_attempts": 2}), answer("All done."),
			calls("manifest", args{"action": "fail", "manifest_id": "m1", "item_id": "in/a_1.pdf"}), answer("Done, also a_12."), answer(`a\_1.pdf failed.`))
		w.bob.says("go")
		w.bob.gets("1 failed", "a_1.pdf failed.")
		w.has(w.prompt(), "is unfinished", "which failed: in/a_1.pdf")
	})
}

func TestBatchIsHeldToItsDeliverable(t *testing.T) {
	stories(t, map[string]bool{"missing": false, "stale": true}, func(w *world, stale bool) {
		s := w.sweeping(sweepSettings, "a")
		s.create["final_artifact_path"] = "table.csv"
		told := "table.csv does not exist"
		if stale {
			w.writeFile(w.bob.file("table.csv"), "last week's")
			w.check(os.Chtimes(w.bob.file("table.csv"), time.Time{}, time.Unix(1e8, 0)))
			told = "table.csv is older than the results"
		}
		w.bob.says("sweep")
		w.bob.gets("1 done", told)
	})
}

func TestAClaimWithoutAnyManifestIsHeldBack(t *testing.T) {
	story(t, func(w *world) {
		w.replying(promises(args{"type": "manifest_done"}), answer("All done."), answer("All done."))
		w.bob.says("go")
		w.bob.gets("no manifest was created")

		w.putSkill("sweep", "mode: runner\n"+sweepSettings, "## Item Loop\nLook.")
		w.replying(calls("skills", args{"action": "invoke", "name": "sweep"}), answer("All done."), answer("The folder is empty."))
		w.bob.says("sweep")
		w.bob.gets("The folder is empty.")
		w.has(w.lastRequest().Last().Text, "batch was never started")
	})
}
