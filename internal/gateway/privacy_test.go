package gateway_test

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/internal/emulator/telegram"
	"github.com/clawgate/clawgate/internal/storetest"
	"github.com/clawgate/clawgate/store"
)

var (
	eraseCommand = regexp.MustCompile(`/erase \w+`)
	marker       = regexp.MustCompile(`zq[a-z]+qz`)
)

func (p person) erases() {
	p.w.Helper()
	p.news()
	p.says("/erase")
	p.says(eraseCommand.FindString(p.gets("To go ahead").Text))
	p.gets("I am erasing", "Your data is erased")
}

// exported returns the files in a person's export, and how many parts it came in.
func (p person) exported() (files map[string]string, parts int) {
	p.news()
	p.says("/export")
	files = map[string]string{}
	for _, m := range p.news() {
		parts++
		archive, err := zip.NewReader(bytes.NewReader(m.File.Data), int64(len(m.File.Data)))
		p.w.check(err)
		for _, file := range archive.File {
			content, err := fs.ReadFile(archive, file.Name)
			p.w.check(err)
			files[file.Name] += string(content)
		}
	}
	return files, parts
}

// markersOnDisk returns those in the names and the bytes of the data directory, and in any rows that are kept elsewhere.
func (w *world) markersOnDisk() string {
	found := map[string]string{}
	w.check(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		for _, m := range marker.FindAllString(path+" "+string(content), -1) {
			found[m] = filepath.Base(path)
		}
		return err
	}))
	rows, err := storetest.Elsewhere(w.Context(), w.dir)
	w.check(err)
	for _, m := range marker.FindAllString(rows, -1) {
		found[m] = "PostgreSQL"
	}
	encoded, err := json.Marshal(found)
	w.check(err)
	return string(encoded)
}

// leavesTracks has Bob put a marker in every place that he can, beside Cyd and Ada. It returns the markers.
func leavesTracks(m *mind) (markers []string) {
	mark := func(name string) string {
		markers = append(markers, "zq"+name+"qz")
		return markers[len(markers)-1]
	}
	m.bob = m.direct(2, mark("name"))
	_, bob, cyd := m.inTeam()
	m.auxiliary.Script(func(r model.Request) model.Reply {
		if isRecap(r) {
			return answer("About " + strings.Join(marker.FindAllString(r.Last().Text, -1), " ") + ".")
		}
		return verdict("insert")
	})
	m.on("noted", answer("Noted."))
	s := m.sweeping(sweepSettings, mark("item"))
	m.bob.says("sweep")
	m.has(s.report(), "1 done")
	m.bob.says(mark("old") + " https://example.com/" + mark("cited"))
	m.bob.says("/new")
	m.bob.SendDocument(mark("filename")+".txt", []byte(strings.Repeat(mark("long")+" and so on\n", 3000)), "keep this")
	m.settle()
	upload := m.attached()[0]
	m.call(m.bob, "read_file", args{"path": upload})
	m.call(m.bob, "knowledge", args{"action": "add", "path": upload})
	m.remember(m.bob, mark("rule"), "type", "rule")
	m.call(m.bob, "board_write", args{"entry_type": "fact", "title": "A", "content": mark("board")})
	m.call(m.bob, "cron", args{"action": "add", "message": mark("job"), "every_seconds": 600})
	m.wait(10 * time.Minute)
	m.bob.says("/compact")
	m.bob.says(mark("direct"))

	cyd.says("I am Cyd of the group, noted")
	said := bob.says(mark("group"))
	cyd.says("quoting, noted", telegram.ReplyTo(said.MessageID))
	bob.SendDocument("shared.txt", []byte(mark("groupfile")), telegram.Mention+" take this")
	m.settle()
	cyd.SendDocument("hers.txt", []byte("Cyd's file"), telegram.Mention+" take this")
	m.settle()
	m.remember(bob, mark("grouprule"), "type", "rule")
	m.call(bob, "board_write", args{"entry_type": "fact", "title": "B", "content": mark("groupboard")})
	m.call(cyd, "board_write", args{"entry_type": "fact", "title": "C", "content": "Cyd's entry"})
	m.on("delegate", spawns(mark("child")), answer("Waiting."))
	bob.says("delegate")
	cyd.says("/compact")
	cyd.says("after the recap, noted")
	m.on("ask me", asks("Which?"))
	bob.says(mark("paused") + " ask me")
	cyd.says("past the pause, noted")
	m.on("write outside", appendsTo(m.outside(mark("approval"))))
	m.bob.says("write outside")
	m.remember(m.cyd, "Cyd's secret")
	m.check(m.store.Write(func(tx *store.Tx) error { return tx.Link(personOf(m.bob), personOf(m.cyd)) }))
	m.cyd.says("linked, noted")
	return markers
}

func TestErasureLeavesNoMarkerInTheDataDirectory(t *testing.T) {
	mindStory(t, func(m *mind) {
		markers := leavesTracks(m)
		m.has(m.markersOnDisk(), markers...)
		m.on("dawdle", after(time.Hour, answer("Late.")))
		m.bob.says("zqrunningqz dawdle")
		used := m.tokensUsed(store.UsageFilter{})
		calls := len(m.model.Requests()) + m.sideCalls()

		m.bob.erases()
		m.equal("markers", m.markersOnDisk(), "{}")
		m.wait(time.Hour)
		m.equal("model calls", len(m.model.Requests())+m.sideCalls(), calls)
		m.wantNothingLeft()
		if now := m.tokensUsed(store.UsageFilter{}); now < used {
			m.Errorf("the totals have gone from %d to %d", used, now)
		}

		// What is others' stays, and the group's recap is made again from it.
		cyd := m.cyd.in(team)
		cyd.says("and now, noted")
		m.has(m.prompt(), "after the recap", "past the pause")
		m.has(m.auxiliary.Requests()[len(m.auxiliary.Requests())-1].Last().Text, "I am Cyd of the group", "quoting")
		m.lacks(string(m.lastRequest().Body), "zq")
		m.has(m.call(cyd, "board_read", args{}), "Cyd's entry")
		m.equal("her memories", m.kept(m.cyd), []string{"Cyd's secret"})
		hers, _ := filepath.Glob(cyd.file("uploads/*/*/*"))
		m.equal("files in the group", len(hers), 1)
		m.wantFile(hers[0], "Cyd's file")
		all, err := m.traces().List(store.TraceFilter{Background: true}, 100)
		m.check(err)
		for _, summary := range all {
			m.trace(summary.ID)
		}
		m.equal("markers", m.markersOnDisk(), "{}")

		m.bob.says("hello")
		m.bob.gets("Re: hello")
		m.equal("messages", len(m.lastRequest().Messages), 2)
	})
}

func TestExportHoldsAllOfAPersonAndNothingPrivateOfOthers(t *testing.T) {
	mindStory(t, func(m *mind) {
		markers := leavesTracks(m)
		m.cyd.says("Cyd's confidence")
		m.writeFile(m.cyd.file("diary"), "Cyd's diary")
		m.check(os.Symlink(m.cyd.file("diary"), m.bob.file("link")))
		calls := len(m.model.Requests())
		files, _ := m.bob.exported()
		m.wantModelCalls(calls)
		var all strings.Builder
		for name, content := range files {
			all.WriteString(name + "\n" + content)
			for line := range strings.Lines(content) {
				if strings.HasSuffix(name, ".jsonl") && !json.Valid([]byte(line)) {
					m.Errorf("%s has the line %q", name, line)
				}
			}
		}
		for _, mark := range markers {
			if mark != "zqchildqz" { // a sub-agent's brief in a group is the agent's words
				m.has(all.String(), mark)
			}
		}
		m.has(files["messages.jsonl"], `"created_at":"2000-01-01T`, `"text":"zqdirectqz"`)
		m.lacks(all.String(), "Cyd's", "Cyd of the group", "noted")

		// The admin's chat was sent Bob's request for approval.
		files, _ = m.ada.exported()
		for _, content := range files {
			m.lacks(content, "zq")
		}
	})
}

func TestLargeExportComesInPartsThatAnyPlatformTakes(t *testing.T) {
	story(t, func(w *world) {
		noise := make([]byte, 5<<20)
		rand.Read(noise)
		w.writeFile(w.bob.file("a"), string(noise))
		w.writeFile(w.bob.file("deep/b"), string(noise))
		files, parts := w.bob.exported()
		w.equal("parts", parts, 2)
		w.equal("both are whole", files["files/main/telegram-2/a"] == string(noise) && files["files/main/telegram-2/deep/b"] == string(noise), true)
	})
}

func TestErasureNeedsAFreshConfirmationInADirectChat(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("zqkeptqz")
		w.bob.says("/erase")
		confirm := eraseCommand.FindString(w.bob.gets("Re:", "To go ahead").Text)
		for _, command := range []string{"/export", confirm} {
			w.bob.in(team).says(command)
			w.bob.in(team).gets("only in a direct chat")
		}
		w.wait(10 * time.Minute)
		for _, command := range []string{confirm, "/erase yes", "/erase zzzzzzzzz"} {
			w.bob.says(command)
			confirm = eraseCommand.FindString(w.bob.gets("That code is too old, or not from this conversation").Text)
		}
		w.has(w.markersOnDisk(), "zqkeptqz")
		w.bob.Say(confirm)
		w.bob.Say("/stop")
		w.bob.says("zqnewqz")
		w.has(strings.Join(textsOf(w.bob.news()), "\n"), "Your data is erased", "Re: zqnewqz")
		w.bob.says(confirm)
		w.bob.gets("To go ahead")
		w.has(w.markersOnDisk(), "zqnewqz")
		w.lacks(w.markersOnDisk(), "zqkeptqz")
	})
}

func TestErasureKeepsTheCapAndThenUnnamesTheTotals(t *testing.T) {
	story(t, func(w *world) {
		w.bob.says("yesterday")
		w.wait(24 * time.Hour)
		w.bob.says("today")
		w.bob.in(team).says("today")
		all, today := w.tokensUsed(store.UsageFilter{}), w.tokensUsed(store.UsageFilter{From: "2000-01-02"})
		w.config.Limits.DailyTokens.Member = &today
		w.bob.erases()
		w.restart()
		w.bob.says("more")
		w.bob.gets(overOwnCap)
		w.equal("under his name", w.tokensUsed(store.UsageFilter{Person: "telegram:2"}), today)
		w.wait(25 * time.Hour)
		w.equal("under his name", w.tokensUsed(store.UsageFilter{Person: "telegram:2"}), 0)
		w.equal("under his chat", w.tokensUsed(store.UsageFilter{Chat: w.bob.conversation().ChatID}), 0)
		w.equal("in all", w.tokensUsed(store.UsageFilter{}), all)
	})
}

func TestErasureTakesAnAdminsAnswersAndSparesALinkedFolder(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(w.outside("project/main.go"), "package main")
		w.check(os.Symlink(w.outside("project"), w.ada.file("")))
		w.ada.SendDocument("mine.txt", []byte("zquploadqz"), "keep this")
		ada, bob, _ := w.inTeam()
		w.on("choose", asks("Which?"), answer("Done."))
		bob.says("choose")
		ada.says("zqanswerqz", telegram.ReplyTo(bob.gets("Which?").ID))
		w.has(w.markersOnDisk(), "zquploadqz", "zqanswerqz")
		w.ada.erases()
		w.equal("markers", w.markersOnDisk(), "{}")
		w.wantFile(w.ada.file("main.go"), "package main")
		bob.says("hello")
		w.has(w.prompt(), "choose", store.ErasedText)
	})
}

func TestErasureTakesAMemoryOutOfTheTurnsThatWereShownIt(t *testing.T) {
	mindStory(t, func(m *mind) {
		_, bob, cyd := m.inTeam()
		bob.says("/agent eager")
		m.remember(bob, "The locker code is zqlockerqz")
		m.remember(cyd, "The locker is blue")
		m.on("locker?", answer("Noted."))
		cyd.says("locker?")
		m.has(m.lastRequest().Last().Text, "zqlockerqz")
		m.has(m.search(cyd, "locker"), "zqlockerqz")
		m.bob.erases()
		m.equal("markers", m.markersOnDisk(), "{}")
		cyd.says("hello")
		m.has(m.prompt(), "locker?", "The locker is blue")
	})
}

func TestAnExportLeavesNothingOfItsAttemptBeforeACrash(t *testing.T) {
	story(t, func(w *world) {
		w.writeFile(filepath.Join(w.dir, "spool", "export-1-12345"), "zqhalfqz")
		w.bob.exported()
		w.equal("markers", w.markersOnDisk(), "{}")
	})
}

func TestExportsDoNotPileUpInTheSpool(t *testing.T) {
	story(t, func(w *world) {
		for range 5 {
			w.bob.Say("/export")
		}
		w.wait(time.Minute)
		w.has(strings.Join(textsOf(w.bob.news()), "\n"), "part 1 of 1", "still being sent")
		_, parts := w.bob.exported()
		w.equal("parts of a later one", parts, 1)
	})
}

func TestAnExportGivesAJobsScheduleInPlainUnits(t *testing.T) {
	story(t, func(w *world) {
		w.bob.schedules("once", args{"at_seconds": 86400})
		w.bob.schedules("often", args{"every_seconds": 600})
		files, _ := w.bob.exported()
		w.has(files["jobs.jsonl"], `"once_at":"2000-01-02T`, `"every_seconds":600,`)
	})
}
