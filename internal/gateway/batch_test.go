package gateway_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
)

// A sweep is a runner skill, and a model that follows it when someone says "sweep".
type sweep struct {
	*world
	// create is the call that starts the batch.
	create args

	mu      sync.Mutex
	item    func(id string, step int) model.Reply
	asked   []string // the item of each request for one
	reports []string // the results of create
}

const sweepSettings = "allowedTools: [read_file]\nitemOutput: json_object\n"

func (w *world) sweeping(settings string, items ...any) *sweep {
	w.putSkill("sweep", "mode: runner\n"+settings, "## Item Loop\nLook at {{ item.path }}.\n## Finalize\nUse {{artifactPath}}.")
	s := &sweep{world: w, item: func(id string, _ int) model.Reply { return answer(`{"seen": "` + id + `"}`) }, create: args{
		"action": "create", "execution_mode": "managed", "task_key": "job", "items": items, "artifact_path": "out/all", "final_artifact_path": "final.txt",
	}}
	w.model.Script(s.reply)
	return s
}

func numbered(n int) (ids []any) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("i%02d", i))
	}
	return ids
}

// itemIn returns the id of the item that a request is about, if any.
func itemIn(r model.Request) (id string) {
	_, rest, _ := strings.Cut(r.Messages[1].Text, "\nItem: ")
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&id)
	return id
}

func (s *sweep) reply(r model.Request) model.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id := itemIn(r); id != "" {
		s.asked = append(s.asked, id)
		return s.item(id, len(withRole(r.Messages, "assistant")))
	}
	last := r.Last().Text
	switch previous := r.Messages[len(r.Messages)-2]; {
	case r.Last().Role == "user" && strings.HasSuffix(last, "sweep"):
		return calls("skills", args{"action": "invoke", "name": "sweep"})
	case strings.Contains(last, "The skill sweep is active"):
		return calls("manifest", s.create)
	case len(previous.Calls) > 0 && strings.Contains(previous.Calls[0].Arguments, "managed"):
		s.reports = append(s.reports, last)
		return calls("write_file", args{"path": "final.txt", "content": "all"})
	case len(previous.Calls) > 0 && strings.Contains(previous.Calls[0].Arguments, "final.txt"):
		return answer("Finished.\n" + s.reports[len(s.reports)-1])
	}
	return s.script(r)
}

// each sets the model's replies for items. Where it returns none, the earlier ones stand.
func (s *sweep) each(reply func(id string, step int) *model.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.item
	s.item = func(id string, step int) model.Reply {
		if r := reply(id, step); r != nil {
			return *r
		}
		return earlier(id, step)
	}
}

// steps scripts the first replies for some items.
func (s *sweep) steps(of map[string][]model.Reply) {
	s.each(func(id string, step int) *model.Reply {
		if step < len(of[id]) {
			return &of[id][step]
		}
		return nil
	})
}

func (s *sweep) taking(d time.Duration) {
	s.each(func(id string, _ int) *model.Reply { return new(after(d, answer(`{"seen": "`+id+`"}`))) })
}

func (s *sweep) report() string {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.reports) == 0 {
		s.Fatal("create has not returned")
	}
	return s.reports[len(s.reports)-1]
}

// requestsFor returns the items of the requests since the last call.
func (s *sweep) requestsFor() (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids, s.asked = s.asked, nil
	return ids
}

func (s *sweep) wantSeen(p person, ids ...any) {
	s.Helper()
	var want strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&want, `{"item_id":%[1]q,"seen":%[1]q}`+"\n", id)
	}
	s.wantFile(p.file("out/all"), want.String())
}

func (p person) newest() telegram.Message {
	all := p.Messages()
	return all[len(all)-1]
}

func TestRunnerRepairsAnItemOnceAndReportsThoseThatFail(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings, "good", "fenced", "prose", "blank", "keyless", "hopeless", "torn", "good")
		s.create["schema"] = args{"seen": "what you saw"}
		s.steps(map[string][]model.Reply{
			"fenced": {answer("```json\n{\n \"seen\": \"fenced\"\n}\n```")}, "prose": {answer("I saw it.")}, "blank": {answer("")},
			"keyless": {answer(`{"saw": 1}`)}, "hopeless": {answer("[1]"), answer("no")}, "torn": {answer("**ITEM FAILED:** it is torn")},
		})
		w.bob.says("sweep")
		w.bob.gets("job: 5 done, 2 failed, 0 remaining", "Finished.")
		w.equal("requests", s.requestsFor(), "[good fenced prose prose blank blank keyless keyless hopeless hopeless torn]")
		s.wantSeen(w.bob, "good", "fenced", "prose", "blank", "keyless")
		w.has(s.report(), "7 in total, 5 done, 2 failed", `"torn" failed; it is torn`, `"hopeless" failed`, "not one JSON object", "Use "+w.bob.file("out/all"))
	})
}

func TestRunnerWritesEachKindOfSink(t *testing.T) {
	type sinks struct {
		settings string
		files    map[string]string
	}
	const notes = "allowedTools: []\nitemOutput: markdown\nitemResultPathTemplate: {{task.outputDir}}/{{item.safeId}}.md\n"
	stories(t, map[string]sinks{
		"array":    {sweepSettings + "aggregateSink: json_array", map[string]string{"out/all": "[\n{\"item_id\":\"a\",\"seen\":\"a\"},\n{\"item_id\":\"b\",\"seen\":\"b\"}\n]\n"}},
		"markdown": {notes + "aggregateSink: markdown", map[string]string{"out/all": "## a\n\n{\"seen\": \"a\"}\n\n## Bee\n\n{\"seen\": \"b\"}\n", "out/b.md": "{\"seen\": \"b\"}\n"}},
		"none":     {notes + "aggregateSink: none", map[string]string{"out/all": "", "out/a.md": "{\"seen\": \"a\"}\n"}},
		"text": {
			"allowedTools: []\nitemOutput: text\naggregatePathTemplate: {{task.inputDir}}/t.jsonl",
			map[string]string{"in/t.jsonl": `{"item_id":"a","result":"{\"seen\": \"a\"}"}` + "\n" + `{"item_id":"b","result":"{\"seen\": \"b\"}"}` + "\n"},
		},
	}, func(w *world, want sinks) {
		s := w.sweeping(want.settings+"\nparallelism: 2", args{"id": "a", "path": "in/x/a"}, args{"id": "b", "title": "Bee", "path": "in/b"})
		s.steps(map[string][]model.Reply{"a": {after(time.Second, answer(`{"seen": "a"}`))}}) // so they end out of order
		w.bob.says("sweep")
		w.has(w.bob.newest().Text, "Finished.")
		for name, content := range want.files {
			w.wantFile(w.bob.file(name), content)
		}
	})
}

func TestAnItemThatNamesAFileMustHaveWrittenIt(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping("allowedTools: [write_file]\nitemOutput: file_path\nitemResultPathTemplate: {{item.safeId}}.txt", "a", "b")
		s.steps(map[string][]model.Reply{
			"a": {answer("a.txt"), calls("write_file", args{"path": "a.txt", "content": "A"}), answer("`a.txt`")}, "b": {answer("b.txt"), answer("b.txt")},
		})
		w.bob.says("sweep")
		w.has(s.report(), "1 done, 1 failed", "b.txt does not exist")
		w.wantFile(w.bob.file("a.txt"), "A")
		w.wantFile(w.bob.file("out/all"), `{"item_id":"a","result":"a.txt"}`+"\n")
	})
}

func TestStoppedBatchIsContinuedAndNeverDrivenTwice(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings+"parallelism: 2", numbered(8)...)
		s.taking(45 * time.Second)
		w.bob.says("sweep")
		w.wait(40 * time.Second)
		w.bob.says("/status")
		w.has(w.bob.newest().Text, "job: 2 done, 0 failed, 6 remaining")
		w.bob.says("sweep")
		w.has(s.report(), "Error: the batch m1 is running")
		w.bob.says("/stop")
		w.wait(time.Hour)
		w.equal("before the stop", slices.Sorted(slices.Values(s.requestsFor())), "[i00 i01 i02 i03]")
		w.has(w.bob.tries("manifest", args{"action": "status", "manifest_id": "m1", "include_items": "done"}), "2 done, 0 failed, 0 running, 6 pending", `"i01" done; ref-`)
		w.has(w.bob.tries("manifest", args{"action": "done", "manifest_id": "m1", "item_id": "i05"}), "Error: the gateway does the items")

		s.create["schema"] = "something else"
		w.bob.says("sweep")
		w.has(s.report(), "has results under the schema")
		delete(s.create, "schema")
		w.bob.says("sweep")
		w.wait(5 * time.Minute)
		w.equal("afterwards", slices.Sorted(slices.Values(s.requestsFor())), "[i02 i03 i04 i05 i06 i07]")
		s.wantSeen(w.bob, numbered(8)...)
	})
}

func TestAggregateHoldsEachItemOnceWhateverBefallsIt(t *testing.T) {
	stories(t, map[string]func(path string) error{
		"deleted": os.Remove,
		"cut":     func(path string) error { return os.Truncate(path, 9) },
		"grown":   func(path string) error { return os.Truncate(path, 999) },
	}, func(w *world, harm func(string) error) {
		s := w.sweeping(sweepSettings, numbered(4)...)
		s.taking(time.Minute)
		w.bob.says("sweep")
		w.wait(2 * time.Minute)
		s.wantSeen(w.bob, numbered(2)...)
		w.check(harm(w.bob.file("out/all")))
		w.restart()
		w.wait(70 * time.Second)
		s.wantSeen(w.bob, numbered(3)...)
	})
}

func TestResultsOutlastAnAggregateThatMayNoLongerBeWritten(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings, numbered(3)...)
		s.taking(time.Minute)
		w.bob.says("sweep")
		w.writeFile(w.outside("all"), "theirs")
		w.check(os.MkdirAll(w.bob.file(""), 0o700))
		w.check(os.Symlink(w.outside(""), w.bob.file("out")))
		w.wait(2 * time.Minute)
		w.has(s.report(), "could not be written", "it writes outside the workspace")
		w.wantFile(w.outside("all"), "theirs")

		w.check(os.Remove(w.bob.file("out")))
		w.bob.says("sweep")
		w.wait(3 * time.Minute)
		w.equal("requests", s.requestsFor(), numbered(3))
		s.wantSeen(w.bob, numbered(3)...)
	})
}

func TestDeadModelHaltsTheBatchAndItsFailuresCanBeRetried(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings, numbered(30)...)
		working := s.item
		s.each(func(id string, _ int) *model.Reply {
			if id < "i02" {
				return nil
			}
			return &model.Reply{Status: 503, Error: "down"}
		})
		w.bob.says("sweep")
		w.wait(time.Hour)
		w.has(s.report(), "2 done, 5 failed, 0 running, 23 pending", "halted", "retry_failed")
		w.has(w.bob.newest().Text, "I could not finish", "is unfinished: 2 done, 5 failed, 23 remaining")

		s.each(func(id string, step int) *model.Reply { return new(working(id, step)) })
		s.requestsFor()
		s.create["retry_failed"] = true
		w.bob.says("sweep")
		w.equal("requests", s.requestsFor(), numbered(30)[2:])
		s.wantSeen(w.bob, numbered(30)...)
	})
}

func TestQuestionInAnItemPausesTheBatchAcrossARestart(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping("allowedTools: user_input\nitemOutput: json_object\nparallelism: 2", numbered(5)...)
		s.taking(time.Second)
		s.steps(map[string][]model.Reply{"i00": {asks("Which year?")}})
		w.bob.says("sweep")
		w.bob.gets("job:", "Which year?")
		w.restart()
		w.wait(time.Hour)
		w.equal("requests while it waits", len(s.requestsFor()), 2)
		w.bob.says("2020")
		s.wantSeen(w.bob, numbered(5)...)
	})
}

func TestNoItemCanDoWhatItsRequesterCouldNot(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping("allowedTools: ['*', manifest, spawn]\nitemOutput: json_object", "a")
		w.writeFile(w.cyd.file("private"), "Cyd's own")
		s.steps(map[string][]model.Reply{"a": {together(
			calls("manifest", args{"action": "reset", "manifest_id": "m1", "reset": true}), calls("skills", args{"action": "list"}),
			calls("completion", args{"action": "clear"}), calls("spawn", args{"task": "more"}), calls("read_file", args{"path": w.cyd.file("private")}),
		)}})
		w.bob.says("sweep")
		request := w.ada.gets("Requested by Bob")
		w.bob.says("/approve " + idOf(request))
		w.equal("requests before an admin decides", len(s.requestsFor()), 1)
		w.ada.presses(request, reject)
		requests := slices.DeleteFunc(w.model.Requests(), func(r model.Request) bool { return itemIn(r) == "" })
		results := withRole(requests[1].Messages, "tool")
		for i, want := range []string{"there is no tool", "there is no tool", "there is no tool", "there is no tool", "rejected"} {
			w.has(results[i].Text, want)
		}
		w.lacks(string(requests[1].Body), "Cyd's own", "extract-to-excel")

		for key, path := range map[string]string{"artifact_path": w.cyd.file("all"), "final_artifact_path": w.cyd.file("private")} {
			create := maps.Clone(s.create)
			create[key], create["execution_mode"], create["task_key"] = path, "direct", key
			w.has(w.bob.tries("manifest", create), key+": "+path+" may not be used")
		}
	})
}

func TestIncompleteContractNamesItsGapsAndStoresNothing(t *testing.T) {
	type gaps struct {
		settings string
		without  []string
		want     []string
	}
	stories(t, map[string]gaps{
		"skill": {"itemOutput: yaml\nparallelism: many\nresultSink: both", nil, []string{"allowedTools is missing", "itemOutput must be one of", "parallelism must be", "needs an itemResultPathTemplate"}},
		"call":  {sweepSettings, []string{"items", "artifact_path", "final_artifact_path"}, []string{"there are no items", "- artifact_path is missing", "final_artifact_path or final_artifact_type"}},
		"tools": {"allowedTools: read_pfd\nitemOutput: text", nil, []string{"do not exist: read_pfd"}},
		"paths": {sweepSettings + "aggregatePathTemplate: '{{item.id}}'\nitemResultPathTemplate: one.txt", nil, []string{"no value for {{item.id}}", "the same for every item"}},
		"input": {sweepSettings + "aggregatePathTemplate: a\nitemResultPathTemplate: '{{item.path}}'", nil, []string{"among the items", "would overwrite"}},
		"reach": {sweepSettings + "itemResultPathTemplate: ../skills/{{item.safeId}}/SKILL.md", nil, []string{"may not be used"}},
	}, func(w *world, g gaps) {
		s := w.sweeping(g.settings, "a")
		for _, key := range g.without {
			delete(s.create, key)
		}
		w.bob.says("sweep")
		w.has(s.report(), g.want...)
		w.has(w.bob.tries("manifest", args{"action": "status", "manifest_id": "m1"}), "has no manifest")
		w.equal("requests for items", len(s.requestsFor()), 0)
	})
}

func TestOnlyAnActiveRunnerSkillStartsABatch(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings, "a")
		w.has(w.bob.tries("manifest", args{"action": "create", "task_key": "job", "items": []string{"a"}}), "1 pending")
		w.bob.says("sweep")
		w.has(s.report(), "direct job, which is never converted")
		w.putSkill("sweep", "", "Just sweep.")
		w.bob.says("sweep")
		w.has(s.report(), "does not declare mode: runner")
		w.on("go", calls("manifest", s.create))
		w.bob.says("go")
		w.has(s.report(), "invoked in this turn")

		w.on("delegate", calls("spawn", args{"task": "sweep", "wait": true}))
		w.bob.says("delegate")
		w.has(s.report(), "a sub-agent cannot start")
		w.equal("requests for items", len(s.requestsFor()), 0)
	})
}

func TestBatchTakesItsItemsFromAFolderButNotItsOwnOutput(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings + "itemResultPathTemplate: '{{item.path}}.json'")
		for _, name := range []string{"in [1]/a.TXT", "in [1]/深/b c.txt", "in [1]/~$a.txt", "in [1]/.git/x.txt", "in [1]/d.png"} {
			w.writeFile(w.bob.file(name), "x")
		}
		s.create["folder"], s.create["pattern"] = "in [1]", "**/*.txt"
		w.bob.says("sweep")
		s.wantSeen(w.bob, "in [1]/a.TXT", "in [1]/深/b c.txt")
		s.requestsFor()
		s.create["folder"], s.create["pattern"] = ".", ""
		w.bob.says("sweep")
		w.equal("new items", s.requestsFor(), "[in [1]/d.png]")
		w.has(w.bob.tries("manifest", args{"action": "create", "pattern": "*.pdf"}), "no file in")
	})
}

func TestShippedReviewSkillKeepsNotesOnEachPaper(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.bob.file("papers/one.txt"), "A paper.")
		w.on("review", calls("skills", args{"action": "invoke", "name": "literature-review"}), calls("manifest", args{
			"action": "create", "execution_mode": "managed", "folder": "papers", "schema": "Does it work?",
			"artifact_path": "output/r/notes.md", "final_artifact_path": "output/r/review.docx",
		}), calls("write_file", args{"path": "output/r/review.docx", "content": "A review."}), answer("Here it is."))
		w.on(`Path: "papers/one.txt"`, answer("- **Findings:** it works"))
		w.bob.says("review")
		w.bob.gets("literature-review: 1 done", "Here it is.")
		w.wantFile(w.bob.file("output/r/notes.md"), "## papers/one.txt\n\n- **Findings:** it works\n")
		notes, _ := filepath.Glob(w.bob.file("output/r/notes/papers_one_txt.*.md"))
		w.equal("files of notes", len(notes), 1)
	})
}

func TestDirectManifestIsALedger(t *testing.T) {
	story(t, func(w *world) {
		act := func(p person, action string, with args, want ...string) {
			w.Helper()
			maps.Copy(with, args{"action": action, "manifest_id": "m1"})
			w.has(p.tries("manifest", with), want...)
		}
		act(w.bob, "create", args{"items": []any{}}, "there are no items")
		act(w.bob, "create", args{"items": []any{"a", args{"id": 2, "title": "Two"}, "a"}}, "manifest_id m1: 2 in total", "there already: 1", `Next: start "a"`)
		act(w.bob, "start", args{"item_id": "a"}, "1 running, 1 pending", "Next: finish")
		act(w.bob, "done", args{"item_id": "a", "artifact_path": "a.md", "note": "fine"}, "1 done", `Next: start "2" pending; Two`)
		act(w.bob, "done", args{"item_id": "a"}, "done already", "1 done")
		act(w.bob, "start", args{"item_id": "a"}, "must not be done twice")
		act(w.bob, "done", args{"item_id": "z"}, `has no item "z"`)
		act(w.bob, "fail", args{"item_id": "2", "error": "torn"}, "1 failed", "It is finished")
		w.restart()
		act(w.bob, "create", args{"items": []any{"2", "a"}}, "has a manifest already", "1 done, 1 failed")
		act(w.bob, "add_items", args{"items": []any{"c", "a"}}, "3 in total")
		act(w.bob, "status", args{"include_items": "all", "limit": 2}, "a.md; fine", "Two; torn", `after="2"`)
		act(w.bob, "status", args{"include_items": "all", "after": "2"}, "pending.\n- \"c\" pending\n")
		act(w.bob, "start", args{"item_id": "2"}, "0 failed, 1 running")
		act(w.cyd, "status", args{}, "has no manifest")
		act(w.bob, "reset", args{}, "needs reset=true")
		act(w.bob, "reset", args{"reset": true}, "0 done, 0 failed, 0 running, 3 pending")
		act(w.bob, "create", args{"items": []any{"2", "a"}, "reset": true}, "m1: 2 in total")
	})
}

func TestResultThatIsCutShortIsNotTakenForWhole(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping("allowedTools: list_dir\nitemOutput: text", "long", "endless")
		s.steps(map[string][]model.Reply{"long": {{Text: "It beg", Finish: "length"}, answer("Short.")}, "endless": slices.Repeat([]model.Reply{looksAround()}, 6)})
		_, bob, _ := w.inTeam()
		bob.says("sweep")
		w.has(s.report(), "1 done, 1 failed", "not finished within its steps")
		w.wantFile(bob.file("out/all"), `{"item_id":"long","result":"Short."}`+"\n")
	}, func(w *world) { w.config.Limits.Iterations = 6 })
}

func TestItemsAreHeldToTheFieldsOfAnyFormOfSchema(t *testing.T) {
	type form struct {
		schema any
		keys   string
	}
	const both = `, with the keys ["seen","when"]`
	object := args{"type": "object", "properties": args{"seen": args{"type": "string"}, "when": args{"type": "string"}}, "required": []any{"seen"}}
	stories(t, map[string]form{
		"names": {[]any{"seen", "when"}, both}, "object": {object, both}, "array": {args{"type": "array", "items": object}, both},
		"open": {args{"type": "object"}, ""}, "a field called type": {args{"type": "its kind"}, `, with the keys ["type"]`},
	}, func(w *world, f form) {
		s := w.sweeping(sweepSettings, "a")
		s.create["schema"] = f.schema
		w.bob.says("sweep")
		w.has(w.childRequests("Item: ")[0].Last().Text, "one JSON object and nothing else"+f.keys+".")
	})
}

func TestResultThatWasNotTakenInIsDroppedWithItsSchema(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping(sweepSettings, "a")
		w.check(os.MkdirAll(w.bob.file("out/all"), 0o700))
		w.bob.says("sweep")
		w.has(s.report(), "could not be written")

		w.check(os.Remove(w.bob.file("out/all")))
		s.create["schema"] = []any{"heard"}
		s.steps(map[string][]model.Reply{"a": {answer(`{"heard": 1}`)}})
		w.bob.says("sweep")
		w.wantFile(w.bob.file("out/all"), `{"item_id":"a","heard":1}`+"\n")
	})
}

func TestInvokedRunnerSkillSaysHowItsBatchIsStarted(t *testing.T) {
	story(t, func(w *world) {
		invoke := args{"action": "invoke", "name": "plain"}
		w.putSkill("plain", "mode: runner\n"+sweepSettings, "## Item Loop\nLook.")
		w.bob.tries("skills", invoke)
		w.has(w.model.Requests()[1].Last().Text, "do not follow Item Loop yourself", "execution_mode managed")

		w.on("look", calls("skills", invoke), answer("Seen."))
		w.on("go", spawns("look", awaited), answer("Done."))
		w.bob.says("go")
		w.has(w.childRequests("look")[1].Last().Text, "A sub-agent cannot start a managed batch")

		w.putSkill("plain", "mode: runner\n"+sweepSettings, "Nothing for an item.")
		w.has(w.cyd.tries("skills", invoke), "It cannot start a managed batch: there is no section Item Loop")
	})
}

func TestItemThatGivesUpInAnyStyleIsNoResult(t *testing.T) {
	story(t, func(w *world) {
		s := w.sweeping("allowedTools: []\nitemOutput: markdown", "a", "b", "c", "d")
		s.steps(map[string][]model.Reply{
			"a": {answer("**ITEM FAILED**: torn")}, "b": {answer("## ITEM FAILED\n\nwet")}, "c": {answer("ITEM FAILED：空白")}, "d": {answer("No ITEM FAILED: all is well")},
		})
		w.bob.says("sweep")
		w.has(s.report(), "1 done, 3 failed", `"a" failed; torn`, `"b" failed; wet`, `"c" failed; 空白`)
	})
}

func TestACountDoesNotNameAFailedFile(t *testing.T) {
	story(t, func(w *world) {
		create := args{"action": "create", "items": []any{"in/1.pdf"}}
		w.on("go", calls("manifest", create), calls("manifest", args{"action": "fail", "manifest_id": "m1", "item_id": "in/1.pdf"}),
			calls("completion", args{"checks": []any{args{"type": "manifest_done"}}}), answer("1 failed."), answer("1 failed."))
		w.bob.says("go")
		w.has(w.bob.newest().Text, "does not name these items, which failed: in/1.pdf")
	})
}
