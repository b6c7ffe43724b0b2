package markup

import (
	"slices"
	"strings"
	"testing"
)

// show draws t with each span as ‹style detail|text›.
func show(t Text) string {
	names := [...]string{Bold: "b", Italic: "i", Strike: "s", Code: "c", Pre: "pre", Link: "a", Quote: "q"}
	var b strings.Builder
	for i := range len(t.Plain) + 1 {
		for _, span := range t.Spans {
			if span.End == i {
				b.WriteString("›")
			}
		}
		for _, span := range t.Spans {
			if span.Start == i {
				b.WriteString("‹" + strings.TrimSpace(names[span.Style]+" "+span.Detail) + "|")
			}
		}
		b.WriteString(t.Plain[i:min(i+1, len(t.Plain))])
	}
	return b.String()
}

var examples = []struct{ name, markdown, want string }{
	{"blank", " \n\t", ""},
	{"line breaks", "one\ntwo  \nthree\\\nfour\r\n\r\n\r\nfive", "one\ntwo\nthree\nfour\n\nfive"},
	{"emphasis", "**a *b*** _c_ __d__ ~~e~~ `f*`", "‹b|a ‹i|b›› ‹i|c› ‹b|d› ‹s|e› ‹c|f*›"},
	{"headings", "# One **two**\ntext\n\nThree\n===", "‹b|One two›\n\ntext\n\n‹b|Three›"},
	{"rule", "a\n\n---\n\nb", "a\n\n" + rule + "\n\nb"},
	{"nested list", "- a\n  more\n  - b\n    1. c\n- d", "• a\n    more\n    ◦ b\n        1. c\n• d"},
	{"loose list", "3) a\n\n   b\n\n4) c", "3) a\n\n    b\n\n4) c"},
	{"counted list", "1. a\n1. b\n1. c", "1. a\n2. b\n3. c"},
	{"numbers as written", "2020. a\n1999. b\n007. c", "2020. a\n1999. b\n007. c"},
	{"tasks", "- [ ] a\n  - [x] b\n\n1. [x] c", "☐ a\n    ☑ b\n\n1. ☑ c"},
	{"link that looks like a task", "- [x](https://x.com)", "• ‹a https://x.com|x›"},
	{"nested quote", "> a\n> > b\n\nc", "‹q|a\n\nb›\n\nc"},
	{"code", "```go\n\tif a {\n\n  **b** &amp; \\*  \n```", "‹pre go|\tif a {\n\n  **b** &amp; \\*  ›"},
	{"code in a list", "1. Run:\n   ```sh\n   make\n   \tall\n   ```\n2. Done", "1. Run:\n‹pre sh|make\n\tall›\n2. Done"},
	{"indented code", "a\n\n    b\n      c\n", "a\n\n‹pre|b\n  c›"},
	{"text on the fence", "```py main.py\nx\n```\n```print(1)\ny\n```", "main.py\n‹pre py|x›\n\nprint(1)\n‹pre|y›"},
	{"open fence", "a\n```py\nx = 1", "a\n\n‹pre py|x = 1›"},
	{"half a link", "see [docs](https://exa", "see [docs](https://exa"},
	{"half bold", "**impor", "**impor"},

	{"links", "[a](https://e.com/?x=1&copy=2&amp;y) <me@e.com> <http://e.com>",
		"‹a https://e.com/?x=1&copy=2&y|a› ‹a mailto:me@e.com|me@e.com› ‹a http://e.com|http://e.com›"},
	{"other targets", "[a](tg://user?id=1) [b](./b.md) [c](TG&#58;//x) <tg://x> [d](http:) [e.md](e.md)",
		"a (‹c|tg://user?id=1›) b (‹c|./b.md›) c (‹c|TG://x›) <‹c|tg://x›> d (‹c|http:›) e.md"},
	{"images", "![cat](https://e.com/c) ![](https://e.com/d)", "‹a https://e.com/c|cat› ‹a https://e.com/d|https://e.com/d›"},
	{"image in a link", "[![ci](https://e.com/i)](https://e.com)", "‹a https://e.com|ci (‹c|https://e.com/i›)›"},
	{"used definition", "[a][1]\n\n[1]: https://e.com", "‹a https://e.com|a›"},
	{"unused definitions", "Sources:\n\n[1]: https://e.com\n[Note]: careful", "Sources:\n\n[1]: https://e.com\n[Note]: careful"},
	{"lone definition", "[a]: b", "[a]: b"},

	{"html", "<div>\nList<String> **a**\n</div>\n<!-- b -->", "<div>\nList<String> ‹b|a›\n</div>\n<!-- b -->"},
	{"break tags", "a<br>b<BR />\nc", "a\nb\nc"},
	{"escapes", `\*a\* &lt; &#039; &#x4E2D; \&amp; &#38;lt; &nope; R&D &#0;`, "*a* < ' 中 &amp; &lt; &nope; R&D \uFFFD"},
	{"bad bytes", "a\xff\x00b", "a\uFFFD\uFFFDb"},
	{"CJK emphasis", "**加粗：**文字，是**“引用”**的~~旧。~~新", "‹b|加粗：›文字，是‹b|“引用”›的‹s|旧。›新"},

	{"narrow table", "| 名前 | n | ok |\n|---|--:|:-:|\n| 👨‍👩‍👧 | 100 | `a\\|b` |\n| **abcde** | 2 | y |",
		"‹pre|名前     n  ok\n-----  ---  ---\n👨‍👩‍👧     100  a|b\nabcde    2   y›"},
	{"wide table", "| A | B |\n|-|-|\n| 1 | " + strings.Repeat("x", 40) + " |\n| 2 | |",
		"‹b|A›: 1\nB: " + strings.Repeat("x", 40) + "\n\n‹b|A›: 2\nB:"},
	{"table with a link", "|| B |\n|-|-|\n| 1 | [x](https://e.com) |", "1\nB: ‹a https://e.com|x›"},
	{"table with a long row", "a|b\n-|-\n1|2|3|\n4", "‹pre|a  b\n-  ---\n1  2|3\n4›"},
	{"table without rows", "| ~~a~~ | b |\n|-|-|", "‹s|a›\nb"},
}

func TestRender(t *testing.T) {
	for _, tc := range examples {
		t.Run(tc.name, func(t *testing.T) {
			if got := show(Render(tc.markdown)); got != tc.want {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestRenderLeavesAloneWhatIsNotMarkup(t *testing.T) {
	for _, s := range []string{
		"snake_case_name", "2 * 3 * 4", "2*3*4", "(a+b)*(c+d)*(e)", "x**2 + y**2", "3~5天或7~9天", "138****1234 or 139****5678",
		"handlers[0](req)", "__init__.py", "obj.__dict__ and x.__len__()", "https://e.com/_a_/b", "src/**/*.go and test/*.go", "Name: _____ Age: _____",
		`C:\Users\me\.ssh\_old`, `\\server\share`, `.\.venv\Scripts`, `C:\a\*.txt and C:\b\*.txt`, `C:\a\__pycache__\b`, "C:\\dir\\\nnext",
		"-", "*", "+", "#", ">", "---", "```", "```python", "&#32;", "[]()", "1.", "42)", "007.",
	} {
		if got := Render(s); strings.TrimSpace(got.Plain) != s || got.Spans != nil {
			t.Errorf("Render(%q) = %q", s, show(got))
		}
	}
}

// extremes are inputs of about n bytes that strain a parser or grow when rendered.
func extremes(n int) map[string]string {
	fill := func(s string, n int) string { return strings.Repeat(s, n/len(s)) }
	var ticks strings.Builder
	for i := 1; ticks.Len() < n; i++ {
		ticks.WriteString("a" + strings.Repeat("`", i))
	}
	return map[string]string{
		"brackets":        fill("[", n/2) + fill("]", n/2),
		"open links":      fill("[a](", n),
		"short lines":     fill(fill("[a](", 2000)+"\n\n", n),
		"labels":          fill("[a] and some\n", n),
		"nested images":   fill("![", n/4) + "a" + fill("](b)", n/2),
		"stars":           fill("*", n/2) + "a" + fill("*", n/2),
		"unpaired marks":  fill("*a_ ", n),
		"nested emphasis": fill("*a ", n/2) + fill(" a*", n/2),
		"backticks":       ticks.String(),
		"angles":          fill("<a", n),
		"backslashes":     fill(`\`, n),
		"ampersands":      fill("&", n),
		"quotes":          fill(">", n) + "a",
		"lists":           fill("- ", n) + "a",
		"list and blanks": fill("- ", 100) + "a" + fill("\n", n/11) + "b",
		"definitions":     fill("[a]: https://e.com\n", n),
		"one definition":  "[a]: https://e.com/" + fill("x", n/2) + "\n\n" + fill("[a] and more\n\n", n/2),
		"long table":      "a|b\n-|-\n" + fill("`a\\|b` | and more\n", n),
		"sparse table":    fill("a|", n/16) + "\n" + fill("-|", n/16) + "\n" + fill("x\n", n/8),
		"long header":     fill("h", n/2) + "|b\n-|-\n" + fill("one | and two\n", n/2),
	}
}

func TestExtremeInputStaysInProportion(t *testing.T) {
	for name, markdown := range extremes(32 << 10) {
		t.Run(name, func(t *testing.T) {
			got := Render(markdown)
			checkText(t, got)
			if size := 3 * len(markdown); !got.Fits(Limits{Length: size, DetailBytes: size}) || got.Plain == "" {
				t.Errorf("%d bytes became %d, with %d spans", len(markdown), len(got.Plain), len(got.Spans))
			}
		})
	}
}

func TestRenderShowsOversizedSourceAsWritten(t *testing.T) {
	for _, filler := range []string{strings.Repeat("a", maxSourceBytes), strings.Repeat("\na", maxSourceLines+1)} {
		if got := Render("**a** " + filler); got.Plain != "**a** "+filler {
			t.Errorf("got %.20q", got.Plain)
		}
	}
}

func TestMegabyteReplyIsStyledToItsEnd(t *testing.T) {
	got := Render(reply(1<<20) + "**end**")
	if want := (Span{Bold, len(got.Plain) - 3, len(got.Plain), ""}); !slices.Contains(got.Spans, want) {
		t.Errorf("ends in %q", got.Plain[len(got.Plain)-20:])
	}
}
