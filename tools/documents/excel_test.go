package documents

import (
	"fmt"
	"strings"
	"testing"
)

var sales = []string{
	"1|Tea sales, 2026|←|←|←",
	"3|Date|Item|Code|Amount",
	"4|2026-03-01|龙井 [note: First flush]|007|1,234.50",
	`5|2026年3月2日|two\nlines||0.3`,
	"6|Total|||1234.8",
}

func TestReadsWorkbooksOfRealProducers(t *testing.T) {
	b := newBench(t)
	b.cells(args{"path": "libreoffice.xlsx"}, sales...)
	for _, path := range []string{"libreoffice.xlsx", "openpyxl.xlsx"} {
		for _, sheet := range []any{1, "1", "库存"} {
			b.Gives("read_excel", args{"path": path, "sheet": sheet}, `Sheets: 0 "Sales", 1 "库存", 2 "Rates" (hidden).`+
				"\nSheet \"库存\" ends with row 3 and column C. Empty rows are left out.\n"+
				"row\tA\tB (hidden)\tC\n1\t商品\t成本\t占比\n2\t普洱\t30\t25.6%\n3 (hidden)\t白茶\t40\t50.0%")
		}
	}
	b.Fails("read_excel", args{"path": "openpyxl.xlsx", "sheet": 3}, `has no sheet "3"; its sheets are 0 "Sales", 1 "库存"`)
}

func TestFormulasWithoutResultsAreCalculatedOrShown(t *testing.T) {
	b := newBench(t)
	b.cells(args{"path": "openpyxl.xlsx"}, append(sales[:4:4], "6|Total|||1234.8 {=SUM(D4:D5)}")...)
	b.cells(args{"path": "openpyxl.xlsx", "sheet": "rates"}, "2||60 {=库存!B2*2}")
	b.cells(args{"path": "xlsxwriter.xlsx", "sheet": 2026},
		"1|2|3|6 {=A1*B1}|{=NOSUCH(A1)}|TRUE", "2|2026-03-01|2026-03-01 12:00|2026年3月1日")
}

// withSheet writes made.xlsx, whose sheet has some rows, and whose style n has the nth of some formats.
func (b bench) withSheet(rows string, formats ...string) args {
	codes, styles := "", "<xf/>"
	for i, format := range formats {
		codes += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode='%s'/>`, 200+i, format)
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 200+i)
	}
	b.repack("xlsxwriter.xlsx", "made.xlsx", map[string]string{
		"xl/worksheets/sheet1.xml": "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
		"xl/styles.xml":            "<styleSheet><numFmts>" + codes + "</numFmts><cellXfs>" + styles + "</cellXfs></styleSheet>",
	})
	return args{"path": "made.xlsx"}
}

func TestNumbersShowAsInExcel(t *testing.T) {
	b := newBench(t)
	var rows string
	var formats, want []string
	for i, c := range [][3]string{
		{"1234.5", `"¥"#,##0.00`, "¥1,234.50"},
		{"-1234.5", "#,##0.00;[Red](#,##0.00)", "(1,234.50)"},
		{"1.0049999999999999", "0.00", "1.01"},
		{"-2.675", "0.00", "-2.68"},
		{"1.5", "@", "1.5"},
		{"7", "00000", "00007"},
		{"46082.75", "d mmmm yyyy h:mm AM/PM", "1 March 2026 6:00 PM"},
		{"46082", `m"月"d"日" aaaa`, "3月1日 星期日"},
		{"1.25", "[h]:mm", "30:00"},
		{"0.30000000000000004", "General", "0.3"},
		{"1.38E+10", "General", "13800000000"},
	} {
		rows += fmt.Sprintf(`<row><c s="%d"><v>%s</v></c></row>`, i+1, c[0])
		formats, want = append(formats, c[1]), append(want, fmt.Sprintf("%d|%s", i+1, c[2]))
	}
	b.cells(b.withSheet(rows, formats...), want...)

	b.withSheet(`<row><c s="1"><v>44620</v></c></row>`, "yyyy-mm-dd")
	b.repack("made.xlsx", "mac.xlsx", map[string]string{
		"xl/workbook.xml": `<workbook><workbookPr date1904="1"/><sheets><sheet name="a" id="rId1"/></sheets></workbook>`,
	})
	b.cells(args{"path": "mac.xlsx"}, "1|2026-03-01")
}

func TestCellsOfEveryKind(t *testing.T) {
	b := newBench(t)
	b.cells(b.withSheet(`<row r="2">
		<c r="B2" t="inlineStr"><is> <r><t>東</t></r> <r><t>京</t></r> <rPh><t>トウキョウ</t></rPh> </is></c>
		<c t="str"><f>""</f><v></v></c>
		<c t="e"><f>1/0</f><v>#DIV/0!</v></c>
		<c t="str"><v>a_x000D_b_x005F_x0041_ max_x</v></c></row>`), `2||東京||#DIV/0!|a\nb_x0041_ max_x`)
	b.has(b.Text("read_excel", b.withSheet("")), `Sheet "2026" is empty.`)
	b.Fails("read_excel", b.withSheet(`<row><c t="s"><v>5</v></c></row>`), "damaged (the text of cell A1 is missing)")
	b.Fails("read_excel", b.withSheet(`<row><c><v>1</v></c></row><row><c>`), "made.xlsx is damaged")
	b.Fails("read_excel", b.withSheet(`<row r="-1"><c><v>1</v></c></row>`), "made.xlsx is damaged")
}

func TestFollowingFirstRowGivesEveryRowOnce(t *testing.T) {
	b := newBench(t)
	for _, room := range []int{1, 45, 70} {
		b.limits.Text = room
		var got []string
		for first := 1; first > 0; {
			top, grid, _ := strings.Cut(b.Text("read_excel", args{"path": "libreoffice.xlsx", "first_row": first}), "\nrow\t")
			got = append(got, strings.Split(strings.ReplaceAll(grid, "\t", "|"), "\n")[1:]...)
			_, next, _ := strings.Cut(top, "continue with first_row=")
			if _, err := fmt.Sscanf(next, "%d", &first); err != nil {
				first = 0
			}
			if len(got) == len(sales) && !strings.HasPrefix(got[len(got)-1], "6|") {
				t.Fatalf("rows repeat: %q", got)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(sales) {
			t.Errorf("with room for %d: got %q", room, got)
		}
	}
	b.has(b.Text("read_excel", args{"path": "libreoffice.xlsx", "first_row": 7}), "It shows nothing from row 7 on.")
}
