package documents

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/simplifiedchinese"
	"pgregory.net/rapid"
)

func (b bench) workbook(name string) *excelize.File {
	b.t.Helper()
	f, err := excelize.OpenFile(b.Path(name))
	check(b.t, err)
	b.t.Cleanup(func() { f.Close() })
	return f
}

func (b bench) part(name, part string) string {
	b.t.Helper()
	archive, err := zip.OpenReader(b.Path(name))
	check(b.t, err)
	defer archive.Close()
	content, err := fs.ReadFile(archive, part)
	check(b.t, err)
	return string(content)
}

func TestWrittenSheetIsTypedAndReadable(t *testing.T) {
	b := newBench(t)
	b.Gives("write_excel", args{"path": "out/季报.xlsx", "sheet": "销售", "rows": [][]any{
		{"编号", "数量", "日期", "备注"},
		{"007", 12.5, "2026-03-01", "=1+1"},
		{int64(123456789012345678), int64(13800138000), true, strings.Repeat("茶", 20)},
		{nil, 0, "@SUM(A1)", "a\x1b"},
	}}, `Wrote 4 rows of 4 columns, with the header, to sheet "销售" of out/季报.xlsx.`)
	b.cells(args{"path": "out/季报.xlsx"}, "1|编号|数量|日期|备注", "2|007|12.5|2026-03-01|=1+1",
		"3|123456789012345678|13800138000|TRUE|"+strings.Repeat("茶", 20), "4||0|@SUM(A1)|a[U+001B]")
	f := b.workbook("out/季报.xlsx")
	const number, text = excelize.CellTypeUnset, excelize.CellTypeInlineString
	for cell, want := range map[string]excelize.CellType{"A2": text, "B2": number, "C2": number, "D2": text, "A3": text, "B3": number} {
		if got, err := f.GetCellType("销售", cell); err != nil || got != want {
			t.Errorf("%s is of type %v (%v), want %v", cell, got, err, want)
		}
	}
	id, _ := f.GetCellStyle("销售", "A1")
	header, err := f.GetStyle(id)
	check(t, err)
	panes, _ := f.GetPanes("销售")
	if width, _ := f.GetColWidth("销售", "D"); width != 42 || !header.Font.Bold || !panes.Freeze || panes.YSplit != 1 {
		t.Errorf("width %v, header %+v, panes %+v", width, header.Font, panes)
	}
}

func TestAnyTextStaysThatText(t *testing.T) {
	b := newBench(t)
	piece := rapid.SampledFrom([]string{"=", "+", "-", "@", "1", "0", "A1", "_x0041_", "<f>", "&", `"`, `\`, ",", ":", "]", " ", "\n", "茶", "🍵"})
	rows := [][]string{{"text"}}
	for seed := range 300 {
		rows = append(rows, []string{strings.Join(rapid.SliceOfN(piece, 1, 6).Example(seed), "")})
	}
	b.Text("write_excel", args{"path": "a.xlsx", "rows": rows})
	if strings.Contains(b.part("a.xlsx", "xl/worksheets/sheet1.xml"), "<f>") {
		t.Error("the sheet has a formula")
	}
	var want []string
	for i, row := range rows {
		want = append(want, fmt.Sprintf("%d|%s", i+1, strings.ReplaceAll(row[0], "\n", `\n`)))
	}
	b.cells(args{"path": "a.xlsx"}, want...)
}

func TestOtherSheetsAreKept(t *testing.T) {
	b := newBench(t)
	write := func(sheet string) args {
		return args{"path": "libreoffice.xlsx", "sheet": sheet, "rows": [][]any{{"商品", "成本"}, {"红茶", 50}}}
	}
	before := b.content("libreoffice.xlsx")
	b.Fails("write_excel", write(""), `exists with the sheets 0 "Sales", 1 "库存", 2 "Rates" (hidden); set sheet`)
	b.Fails("write_excel", write("a/b"), `cannot have a sheet named "a/b"`)
	b.Holds("libreoffice.xlsx", before)

	b.has(b.Text("write_excel", write("New")), "The sheet is new")
	b.has(b.Text("write_excel", write("new")), `sheet "New"`, "It replaces")
	b.cells(args{"path": "libreoffice.xlsx"}, sales...)

	b.Text("write_excel", write("库存"))
	b.has(b.Text("read_excel", args{"path": "libreoffice.xlsx"}), `Sheets: 0 "Sales", 1 "库存", 2 "Rates" (hidden), 3 "New".`, "First flush")
	b.cells(args{"path": "libreoffice.xlsx", "sheet": 1}, "1|商品|成本", "2|红茶|50")
	b.cells(args{"path": "libreoffice.xlsx", "sheet": "Rates"}, "2||100 {=库存!B2*2}")

	b.Write("notes.xlsx", "not a workbook")
	b.Fails("write_excel", args{"path": "notes.xlsx", "rows": [][]int{{1}}}, "choose another path")
	b.Holds("notes.xlsx", "not a workbook")
}

func TestReplacedSheetKeepsNothingOfTheOld(t *testing.T) {
	b := newBench(t)
	b.repack("openpyxl.xlsx", "a.xlsx", map[string]string{"xl/calcChain.xml": `<calcChain xmlns="` +
		excelize.NameSpaceSpreadSheet.Value + `"><c r="D6" i="1"/><c r="B2" i="3"/></calcChain>`})
	b.Text("write_excel", args{"path": "a.xlsx", "sheet": "Sales", "rows": [][]int{{1, 2}}})
	b.cells(args{"path": "a.xlsx"}, "1|1|2")
	if chain := b.workbook("a.xlsx").CalcChain.C; len(chain) > 0 {
		t.Errorf("the chain of calculation holds %v", chain)
	}
	if b.part("a.xlsx", "xl/worksheets/sheet2.xml") != b.part("openpyxl.xlsx", "xl/worksheets/sheet2.xml") {
		t.Error("another sheet has changed")
	}
}

func TestSourceIsDecodedOrRefused(t *testing.T) {
	b := newBench(t)
	encoded, err := simplifiedchinese.GB18030.NewEncoder().String("日期,数量\r\n周一,3\r\n")
	check(t, err)
	b.Write("gb.csv", encoded)
	b.Fails("write_excel", args{"path": "a.xlsx", "source": "gb.csv"}, "line 1 of gb.csv is not UTF-8 text; call again with encoding")
	for range 2 { // as after a crash
		b.Text("write_excel", args{"path": "a.xlsx", "source": "gb.csv", "encoding": "gb18030"})
		b.cells(args{"path": "a.xlsx"}, "1|日期|数量", "2|周一|3")
	}
	b.Write("unicode.txt", "\xff\xfea\x00\t\x00b\x00")
	b.Text("write_excel", args{"path": "a.xlsx", "source": "unicode.txt"})
	b.cells(args{"path": "a.xlsx"}, "1|a|b")
	b.Fails("write_word", args{"path": "a.docx", "source": "libreoffice.docx"}, "source must be text")
}

func TestWritingNeedsOneInputAndTheRightName(t *testing.T) {
	b := newBench(t)
	for _, c := range [][3]string{
		{"write_excel", `{"path": "a.xlsx"}`, "either rows or source"},
		{"write_excel", `{"path": "a.xlsx", "rows": [[1]], "source": "a.csv"}`, "either rows or source"},
		{"write_excel", `{"path": "a.xlsx", "rows": "1,2"}`, "must be an array"},
		{"write_excel", `{"path": "a.xls", "rows": [[1]]}`, "must end in .xlsx"},
		{"write_word", `{"path": "a.docx"}`, "either markdown or source"},
		{"write_word", `{"path": "a.pdf", "markdown": "a"}`, "must end in .docx"},
	} {
		if _, err := b.Registry.Prepare(c[0], c[1], b.Scope); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
	if paths := b.Prepare("write_word", args{"path": "a.docx", "source": b.Outside + "/a.md"}).Paths; len(paths) != 2 || paths[1].Inside || !paths[0].Write {
		t.Errorf("the policy is told of %+v", paths)
	}
}

const memo = "# 报告\n\n**注意：**需要3~5天，或7~9天。2*3*4 ~~old~~ *new* `a<b`\nSee [us](https://example.com/?a=1&b=2) &amp; <i>\\*</i>\n\n" +
	"3. One\n   - [x] done\n4. Two\n\n   ```\n   if a {\n   \tb\n   ```\n\n> Said[^1]\n\n1. Again\n\n" +
	"| 品名 | kg |\n|---|--:|\n| a<br>b | 7 | surplus |\n\n[run](file:///x.exe) ![chart](chart.png)\n\n[^1]: 注释"

func TestWrittenDocumentHasWordsOwnStructure(t *testing.T) {
	b := newBench(t)
	b.Gives("write_word", args{"path": "memo.docx", "markdown": memo}, "Wrote memo.docx. Images are not embedded; each shows as its text and address.")
	b.shows("read_word", args{"path": "memo.docx"},
		"# 报告\n\n注意：需要3~5天，或7~9天。2*3*4 ~~old~~ new a<b\nSee [us](https://example.com/?a=1&b=2) & <i>*</i>\n\n"+
			"3. One\n\n  - ☒ done\n\n4. Two\n\nif a {\n\tb\n\nSaid[^1]\n\n1. Again\n\n"+
			"| 品名 | kg |\n|---|---|\n| a<br>b | 7 \\| surplus |\n\nrun (file:///x.exe) chart (chart.png)\n\n[^1]: 注释")
	b.has(b.part("memo.docx", "word/document.xml"), `<w:b/></w:rPr><w:t xml:space="preserve">注意：<`,
		`<w:i/></w:rPr><w:t xml:space="preserve">new<`, `"CodeBlock"`, `"Quote"`, `<w:tblHeader/>`, `<w:jc w:val="right"/>`)

	b.Write("memo.md", "\ufeff"+strings.ReplaceAll(memo, "\n", "\r\n"))
	b.Text("write_word", args{"path": "again.docx", "source": "memo.md"})
	b.Holds("again.docx", b.content("memo.docx"))
}

func TestAnyMarkdownGivesASoundDocument(t *testing.T) {
	b := newBench(t)
	piece := rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "# ", "- ", "1. ", "> ", "`", "*", "**", "~~", "|", "\n|-|-|\n", "[", "]", "](https://a.b/\"&)",
		"![", "<", ">", "</w:t>", "&", "&#1;", "\\", "\x1b", "\uffff", "茶",
	})
	markdown := ""
	for seed := range 1000 {
		markdown += strings.Join(rapid.SliceOfN(piece, 5, 15).Example(seed), "") + "\n\n"
	}
	b.Text("write_word", args{"path": "a.docx", "markdown": markdown + "The end."})
	b.has(b.Text("read_word", args{"path": "a.docx", "tail_pages": 1}), "The end.")
}

func TestReportKeepsMarksThatAreNoEmphasis(t *testing.T) {
	b := newBench(t)
	for _, text := range []string{`see __init__.py, src/**/*.go, a*b*c and C:\me\.ssh`, "签名：______ 日期：______"} {
		b.Text("write_word", args{"path": "a.docx", "markdown": text})
		b.has(b.Text("read_word", args{"path": "a.docx"}), text)
	}
}

func TestInlineObjectsKeepTheOrderOfTheirKeys(t *testing.T) {
	b := newBench(t)
	const call = `{"path": "a.xlsx", "data": [{"名": "tea", "b": 1}, {"a": 3, "b": 2}]}`
	for _, arguments := range []string{call, strconv.Quote(call)} {
		b.has(b.Prepare("write_excel", arguments).Run(t.Context()).Text, "Wrote 3 rows")
		b.has(b.Text("read_excel", args{"path": "a.xlsx"}), "1\t名\tb\ta\n2\ttea\t1\n3\t\t2\t3")
	}
}
