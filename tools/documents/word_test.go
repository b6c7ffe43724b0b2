package documents

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools/documents/word"
)

const contract = `[page header: Draft 3]

[page footer: 内部资料]

[← and ↑ mark a cell that is merged with the one to its left or above.]

# 茶叶采购合同

第一条 甲方向乙方采购茶叶。

  (a) Green tea

  (b) Black tea

第二条 Payment is due in [deleted: 30][inserted: 45] days.[^footnote2]

  (a) By transfer

| 品名 | ← | 数量 |
|---|---|---|
| 绿茶 | 龙井 | 12 |
| ↑ | 毛峰 | 7 |

The store has 90 m^2^.[^comment0] See [the terms](https://example.com/terms).

Signed. [text box: Keep dry]

[^footnote2]: Working days.

[^comment0]: Seller: Measure again.`

func TestReadsWordFilesOfRealProducers(t *testing.T) {
	b := newBench(t)
	b.Gives("read_word", args{"path": "libreoffice.docx"},
		"libreoffice.docx has 1 page, estimated at about 1800 characters each.\n\n[Page 1]\n"+contract)
	b.has(b.Text("read_word", args{"path": "python-docx.docx"}), "[page header: Harbour Tea Ltd]",
		"# 季度报告 Quarterly report\n\nSales rose by a tenth.\n\n1. Order leaves\n\n2. Pack them\n\n- 龙井\n\n"+
			"| Tea | ← | kg |\n|---|---|---|\n| 绿茶 | 龙井 | 12 |\n| ↑ | a\\|b | 7 |")
}

// withBody writes made.docx, which has the given body and definitions of lists.
func (b bench) withBody(body, numbering string) args {
	b.repack("libreoffice.docx", "made.docx", map[string]string{
		"word/document.xml":            "<document><body>" + body + "</body></document>",
		"word/numbering.xml":           "<numbering>" + numbering + "</numbering>",
		"word/_rels/document.xml.rels": `<Relationships><Relationship Type="numbering" Target="/word/numbering.xml"/></Relationships>`,
	})
	return args{"path": "made.docx"}
}

func TestWordMarkupKeepsItsMeaning(t *testing.T) {
	b := newBench(t)
	run := func(text string) string { return "<r><t>" + text + "</t></r>" }
	for body, want := range map[string]string{
		`<sdt><sdtContent><p><pPr><tabs><tab/></tabs></pPr>` + run("a") + `<r><tab/><t>b</t><br/><t>c</t></r></p></sdtContent></sdt>`: "a\tb\nc",
		`<p><r><instrText>PAGEREF x</instrText></r>` + run("7") + `</p>`:                                                              "7",
		`<p><r><rPr><vanish/></rPr><t>a</t></r><r><rPr><strike val="0"/></rPr><t>b</t></r></p>`:                                       "[hidden: a]b",
		`<p><r><sym font="Wingdings 2" char="0052"/><t>是</t><sym font="Wingdings 2" char="00A3"/><t>否</t></r></p>`:                    "☒是☐否",
		`<p><r><drawing><inline><docPr descr="A map"/></inline></drawing></r></p>`:                                                    "[picture or object: A map]",

		`<p><oMath><f><num>` + run("a+b") + `</num><den><sSup><e>` + run("x") + `</e><sup>` + run("2") + `</sup></sSup></den></f></oMath></p>`: "(a+b)/(x^2)",
		`<tbl><tr><tc><p>` + run("a") + `</p><tbl><tr><tc><p>` + run("b") + `</p></tc></tr></tbl></tc></tr></tbl>`:                             "| a<br>\\| b \\|<br>\\|---\\| |\n|---|",
	} {
		b.shows("read_word", b.withBody(body, ""), want)
	}
	b.Gives("read_word", b.withBody("<p/>", ""), "made.docx has no text.")
}

func TestListsAreNumberedAsWordDoes(t *testing.T) {
	b := newBench(t)
	body := ""
	for _, item := range [][2]int{{1, 0}, {1, 1}, {1, 1}, {2, 0}, {2, 1}, {3, 0}, {3, 0}, {0, 0}, {4, 0}, {4, 0}} {
		body += fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="%d"/></numPr></pPr><r><t>x</t></r></p>`, item[1], item[0])
	}
	b.shows("read_word", b.withBody(body, `
		<abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="3"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><isLgl/><lvlText val="%1.%2"/></lvl>
		</abstractNum>
		<abstractNum abstractNumId="1"><lvl ilvl="0"><start val="19"/><numFmt val="chineseCounting"/><lvlText val="%1、"/></lvl></abstractNum>
		<num numId="1"><abstractNumId val="0"/></num>
		<num numId="2"><abstractNumId val="0"/></num>
		<num numId="3"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>
		<num numId="4"><abstractNumId val="1"/></num>`),
		strings.ReplaceAll("III. x|  3.1 x|  3.2 x|IV. x|  4.1 x|IX. x|X. x|x|十九、 x|二十、 x", "|", "\n\n"))
}

func TestPagesOfTextLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := ""
		for _, n := range rapid.SliceOf(rapid.IntRange(1, 900)).Draw(t, "lengths") {
			text += strings.Repeat(rapid.SampledFrom([]string{"a", "茶", "word ", "句。", "line\n"}).Draw(t, "piece"), n)
		}
		pages := word.Paginate(text)
		for _, page := range pages {
			if !utf8.ValidString(page) || utf8.RuneCountInString(page) > word.PageSize*5/4 {
				t.Fatalf("a page is %q", page)
			}
		}
		if strings.Join(strings.Fields(strings.Join(pages, "")), "") != strings.Join(strings.Fields(text), "") {
			t.Fatal("the pages differ from the text")
		}
	})
}
