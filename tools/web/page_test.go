package web

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func textOf(page string) (string, error) {
	return pageText(strings.NewReader(page), &url.URL{Scheme: "https", Host: "site.test", Path: "/docs/page"})
}

func TestStructureSurvives(t *testing.T) {
	for page, want := range map[string]string{
		`<title> A  title </title><h2>Part <i>one</i></h2><p>a <b>b</b>c &amp;
			d<br>e</p><h3> </h3><p>f`: "# A title\n\n## Part one\n\na bc & d\ne\n\nf",
		`<title>Same</title><h1>Same</h1>text`:                                            "# Same\n\ntext",
		`<ul><li>a<ol start=3><li><p>b</p><p>c<li>d</ol><li><li><ul><li>e</ul></ul>after`: "- a\n  3. b\n     c\n  4. d\n- - e\n\nafter",
		"<blockquote>a<br>b</blockquote><pre>x  y\n\n ```</pre>see <code>f()</code>.":     "> a\n> b\n\n````\nx  y\n\n ```\n````\n\nsee `f()`.",
		`<del>$9</del> $5 for 10<sup>2</sup> <img alt="a map" src=m.png><img src=n.png>`:  "~~$9~~ $5 for 10^2 (image: a map)",

		`go<a href="../a b?q=中 x#top"> up </a>or <a href="//CDN.test:443/x">out</a>, <a href="#x">here</a>, <a href="javascript:f()">run</a>`: "go [up](https://site.test/a%20b?q=%E4%B8%AD%20x) or [out](https://cdn.test/x), here, run",
		`<base href="/v2/"><a href=next><h2>Card</h2><p>text</p></a> <a href="mailto:a@site.test">mail</a>`:                                   "[## Card text](https://site.test/v2/next) [mail](mailto:a@site.test)",
		`<meta http-equiv=Refresh content="0; URL='/new'">`:                                                                                   "The page redirects to https://site.test/new",

		`<table><caption>Sales</caption><tr><th>City<th colspan=2>Q1|Q2<tr><td rowspan=2>北京<td>1<td><tr><td><a href=/2>2</a><td>3<br>4</table>`: "Sales\n| City | Q1\\|Q2 |  |\n|---|---|---|\n| 北京 | 1 |  |\n| 北京 | [2](https://site.test/2) | 3 4 |",
		`<table><tr><td>menu<td><table><tr><td>a<td>b<tr><td>1<td>2</table></table>`:                                                            "menu\n\n| a | b |\n|---|---|\n| 1 | 2 |",

		`<body style="display:none"><script>x</script><style>x</style><p hidden>x<p style="display: none">x</p><!--x--><svg><title>x</title></svg><noscript><b>seen</b></noscript>`: "seen",
	} {
		if got, err := textOf(page); got != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q", page, got, err, want)
		}
	}
}

func newsPage(sentence string, paragraphs int) string {
	return `<title>Tides</title><nav><a href=/>Front page</a></nav><div class=sidebar>Subscribe now</div><article><h2>Causes</h2>` +
		strings.Repeat("<p>"+strings.Repeat(sentence, 8)+`See <a href=moon>the moon</a>.</p>`, paragraphs) +
		`<ul><li>Spring tide<li>Neap tide</ul><table><tr><th>Port<th>Range<tr><td>Brest<td>7 m</table></article><footer>All rights reserved</footer>`
}

func TestArticleLosesOnlyItsSurroundings(t *testing.T) {
	for _, sentence := range []string{"The sea rises, and falls, twice a day. ", "海水每天涨落两次，这是月球引力的结果。"} {
		got, err := textOf(newsPage(sentence, 6))
		tooltest.Check(t, err)
		for part, want := range map[string]bool{
			"# Tides\n\n## Causes\n\n" + sentence: true, "[the moon](https://site.test/docs/moon)": true, "- Spring tide\n- Neap tide": true, "| Brest | 7 m |": true,
			"Front page": false, "Subscribe": false, "All rights": false,
		} {
			if strings.Contains(got, part) != want {
				t.Errorf("has %q should be %t in:\n%s", part, want, got)
			}
		}
	}
}

func TestPageThatIsNoArticleIsKeptWhole(t *testing.T) {
	question := "<article><p>" + strings.Repeat("Why does the sea rise, and fall? ", 30) + "</article>"
	var answers, headlines strings.Builder
	for i := range 30 {
		fmt.Fprintf(&answers, `<div class=comment><p>Answer %d: it is the moon, which pulls at the water.</div>`, i)
		fmt.Fprintf(&headlines, `<li><a href=/story/%d>Story %[1]d of the day, with a long headline that fills the line</a>`, i)
	}
	for page, want := range map[string]string{
		question + answers.String():                 "Answer 29",
		"<ul>" + headlines.String():                 "(https://site.test/story/29)",
		question + "<div><ul>" + headlines.String(): "(https://site.test/story/29)",
	} {
		if got, err := textOf(page); !strings.Contains(got, want) {
			t.Errorf("%q is missing (%v) from:\n%s", want, err, got)
		}
	}
	got, _ := textOf("<div><ul>" + headlines.String() + "</ul></div>" + question)
	if !strings.HasPrefix(got, "Why does") || strings.Count(got, "Why does") != 30 || !strings.Contains(got, "Story 29") {
		t.Errorf("the article should come first, and once, in:\n%s", got)
	}
}

func TestNoVisibleWordIsLostInAnyMarkup(t *testing.T) {
	tags := strings.Fields(`p div ul ol li table tr td th caption h2 pre blockquote code sup br b a`)
	rapid.Check(t, func(t *rapid.T) {
		page, count := "<body>start", rapid.IntRange(1, 30).Draw(t, "words")
		for i := range count {
			tag := rapid.SampledFrom([]string{"<%s>", "<%s href=x colspan=2 rowspan=2>", "</%s>"}).Draw(t, "form")
			page += fmt.Sprintf(tag+"w%d.", rapid.SampledFrom(tags).Draw(t, "tag"), i)
		}
		got, err := textOf(page)
		for i := range count {
			if !strings.Contains(got, fmt.Sprintf("w%d.", i)) {
				t.Fatalf("w%d is missing (%v): %s gave %q", i, err, page, got)
			}
		}
	})
}

func BenchmarkFetch(b *testing.B) {
	for _, paragraphs := range []int{50, 1500, 14_000} {
		page := newsPage("The sea rises, and falls, twice a day. ", paragraphs)
		b.Run(fmt.Sprint(len(page)>>10, "KiB"), func(b *testing.B) {
			bench := serving(b, "text/html", page)
			for b.Loop() {
				bench.Text("web_fetch", home)
			}
		})
	}
}
