package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/clawgate/clawgate/internal/emulator/model"
	"github.com/clawgate/clawgate/store"
)

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) putFile(name string, content []byte) {
	s.t.Helper()
	s.check(os.MkdirAll(filepath.Dir(name), 0o700))
	s.check(os.WriteFile(name, content, 0o600))
}

// document returns a file of the kind that an extension names, which holds one line of text.
func (s *scene) document(extension, line string) []byte {
	var b bytes.Buffer
	switch extension {
	case ".xlsx":
		book := excelize.NewFile()
		s.check(book.SetCellStr("Sheet1", "A1", line))
		s.check(book.Write(&b))
	case ".docx":
		const schemas = "http://schemas.openxmlformats.org/"
		archive := zip.NewWriter(&b)
		for name, content := range map[string]string{
			"[Content_Types].xml": `<Types xmlns="` + schemas + `package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
				`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
			"_rels/.rels": `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
				`<Relationship Id="r1" Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`,
			"word/document.xml": `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>` + line + `</w:t></w:r></w:p></w:body></w:document>`,
		} {
			part, err := archive.Create(name)
			s.check(err)
			fmt.Fprint(part, content)
		}
		s.check(archive.Close())
	default:
		page := "BT /F 12 Tf 72 720 Td (" + line + ") Tj ET"
		b.WriteString("%PDF-1.4\n")
		table := "xref\n0 6\n0000000000 65535 f \n"
		for i, object := range []string{
			"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
			"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(page), page), "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
		} {
			table += fmt.Sprintf("%010d 00000 n \n", b.Len())
			fmt.Fprintf(&b, "%d 0 obj\n%s\nendobj\n", i+1, object)
		}
		fmt.Fprintf(&b, "%strailer\n<</Size 6/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, b.Len())
	}
	return b.Bytes()
}

// itemAsked returns the id of the runner's item that a request is about, if any.
func itemAsked(r model.Request) (id string) {
	_, rest, _ := strings.Cut(r.Messages[1].Text, "\nItem: ")
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&id)
	return id
}

func toolCall(tool string, with map[string]any) model.Reply {
	return model.Reply{Calls: []model.Call{model.Tool(tool, with)}}
}

var (
	contractTerms = regexp.MustCompile(`(Firm \d+) owes (\d+)`)
	failedItems   = regexp.MustCompile(`"(\S+)" failed`)
)

// extractor follows the shipped skill, and knows only what its prompt tells it.
func extractor(r model.Request) model.Reply {
	step, last := (len(r.Messages)-2)/2, r.Last().Text
	switch id := itemAsked(r); {
	case id != "" && step == 0:
		return toolCall(map[string]string{".docx": "read_word", ".xlsx": "read_excel", ".pdf": "read_pdf"}[path.Ext(id)], map[string]any{"path": id})
	case id != "" && contractTerms.MatchString(last):
		return model.Reply{Text: contractTerms.ReplaceAllString(contractTerms.FindString(last), `{"party": "$1", "amount": $2}`)}
	case id != "":
		return model.Reply{Text: "ITEM FAILED: " + last}
	case step < 4:
		return []model.Reply{
			toolCall("skills", map[string]any{"action": "invoke", "name": "extract-to-excel"}),
			toolCall("manifest", map[string]any{
				"action": "create", "execution_mode": "managed", "task_key": "Contracts", "folder": "contracts",
				"schema": `{"party": "who owes", "amount": "how much"}`, "artifact_path": "output/c.jsonl", "final_artifact_path": "output/c.xlsx",
			}),
			toolCall("write_excel", map[string]any{"path": "output/c.xlsx", "source": "output/c.jsonl", "columns": []string{"item_id", "party", "amount"}}),
			toolCall("send_file", map[string]any{"path": "output/c.xlsx"}),
		}[step]
	}
	return model.Reply{Text: "Here is output/c.xlsx. Not in it: " + strings.Join(failedItems.FindAllString(r.Messages[5].Text, -1), ", ")}
}

// finishedItems reads a copy of a dead gateway's database, so that the next finds its own as the kill left it.
func (s *scene) finishedItems() (ids []string) {
	dir := s.t.TempDir()
	for _, name := range []string{store.FileName, store.FileName + "-wal"} {
		content, err := os.ReadFile(filepath.Join(s.Dir, name))
		s.check(err)
		s.putFile(filepath.Join(dir, name), content)
	}
	db, err := store.Open(dir, slog.New(slog.DiscardHandler))
	s.check(err)
	defer db.Close()
	m, err := db.Manifest(1, 1)
	s.check(err)
	items, err := db.Items(m.ID, "", 0, m.Progress().Total)
	s.check(err)
	for _, item := range items {
		if item.State == store.ItemDone || item.State == store.ItemFailed {
			ids = append(ids, item.ID)
		}
	}
	uncollected, err := db.EndedChildren(m.DriverID)
	s.check(err)
	for _, child := range uncollected {
		ids = append(ids, child.Brief.Label)
	}
	return ids
}

func TestExtractionFrom500DocumentsSurvivesFiveKills(t *testing.T) {
	t.Parallel()
	total, random := 500, rand.New(rand.NewPCG(5, 500))
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		total = 60
	}
	var requests atomic.Int64
	s := newScene(t, func(r model.Request) model.Reply {
		requests.Add(1)
		return extractor(r)
	})
	want := [][]string{{"item_id", "party", "amount"}}
	var damaged []string
	for i := range total {
		extension := []string{".docx", ".xlsx", ".pdf"}[i%3]
		row := []string{fmt.Sprintf("contracts/c%03d%s", i, extension), fmt.Sprint("Firm ", 1000+i), fmt.Sprint(10000 + random.IntN(90000))}
		content := s.document(extension, row[1]+" owes "+row[2])
		if i == 6 || i == 25 || i == 41 { // one of each kind
			content, damaged = content[:len(content)/3], append(damaged, row[0])
		} else {
			want = append(want, row)
		}
		s.putFile(s.workspace(2, row[0]), content)
	}

	chat := s.member(2)
	chat.Say("Put the party and amount of all my contracts in a spreadsheet.")
	s.start()
	s.expect(chat, "remaining")
	s.until("the progress message is recorded", func() bool { return s.totals().Pending == 0 }) // or else Telegram would get it twice
	finishedAt := map[string]int{}                                                              // the requests that had come by then
	for kill := range 5 {
		due := int64(total/3*kill + total/6 + random.IntN(total/6))
		s.until("the batch has come further", func() bool { return requests.Load() >= due })
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		s.Kill()
		finished := s.finishedItems()
		for _, id := range finished {
			if finishedAt[id] == 0 {
				finishedAt[id] = len(s.Model.Requests())
			}
		}
		t.Logf("killed with %d items finished", len(finished))
		s.start()
	}
	if len(finishedAt) < total/2 || len(finishedAt) == total {
		t.Fatalf("the last kill came with %d of %d items finished", len(finishedAt), total)
	}
	answer := s.expect(chat, "Here is")
	s.settle()

	shown := chat.Messages()
	if len(shown) != 3 || shown[1].File == nil || !strings.Contains(shown[0].Text, fmt.Sprintf("Contracts: %d done, 3 failed, 0 remaining", total-3)) {
		t.Fatalf("want the progress, the workbook and the answer; got %.2000s", fmt.Sprintf("%+v", shown))
	}
	for _, name := range damaged {
		if !strings.Contains(answer.Text, name) {
			t.Errorf("%s is not named in %q", name, answer.Text)
		}
	}
	book, err := excelize.OpenReader(bytes.NewReader(shown[1].File.Data))
	s.check(err)
	rows, err := book.GetRows(book.GetSheetName(0))
	if err != nil || !slices.EqualFunc(rows, want, slices.Equal) {
		t.Errorf("the workbook has %d rows, want %d: %v\n%q", len(rows), len(want), err, rows)
	}
	opening := map[string]int{} // the size of each item's first prompt
	for i, r := range s.Model.Requests() {
		id := itemAsked(r)
		if at := finishedAt[id]; at > 0 && i >= at {
			t.Errorf("%s was sent to the model again", id)
		}
		if len(r.Messages) == 2 {
			opening[id] = len(r.Body)
		}
	}
	if first, last := opening[want[1][0]], opening[want[len(want)-1][0]]; last == 0 || last > first {
		t.Errorf("the first item's prompt has %d bytes, and the last one's %d", first, last)
	}
}
