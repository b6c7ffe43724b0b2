package web

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestMarkdownKeepsWhatIsSafeAndShowsTheRestAsText(t *testing.T) {
	const away = `" target="_blank" rel="noopener noreferrer">`
	for source, want := range map[string]string{
		"**粗体。**后文 ~~old~~":                     "<p><strong>粗体。</strong>后文 <del>old</del></p>",
		"List<String> <b>x</b>":                 "<p>List&lt;String&gt; &lt;b&gt;x&lt;/b&gt;</p>",
		"[a](https://a.example/?b=1&c=2)":       `<p><a href="https://a.example/?b=1&amp;c=2` + away + "a</a></p>",
		"![chart](https://a.example/c.png)":     `<p><a href="https://a.example/c.png` + away + "chart</a></p>",
		"<ada@a.example>":                       `<p><a href="mailto:ada@a.example` + away + "ada@a.example</a></p>",
		"[a](JavaScript:x) [b](/c) [d](//e)":    "<p>a b d</p>",
		"[a](java&#115;cript:x) <javascript:x>": "<p>a javascript:x</p>",
		`C:\me\.ssh`:                            `<p>C:\me\.ssh</p>`,
		"one\ntwo":                              "<p>one<br>\ntwo</p>",
	} {
		if got := strings.TrimSpace(string(Markdown(source))); got != want {
			t.Errorf("%q became %s", source, got)
		}
	}
	repeated := "[a]: https://a.example/" + strings.Repeat("x", 20_000) + "\n\n" + strings.Repeat("[a] ", 500)
	if got := Markdown(repeated); len(got) > 2*len(repeated) {
		t.Errorf("%d bytes became %d", len(repeated), len(got))
	}
}

func TestMarkdownMakesOnlyHarmlessElements(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<", ">", `"`, "'", "[", "]", "(", ")", "![", "](", "]: ", "`", "```", "\n", "\n\n", "|", "|-|\n", "- [x] ", "*", "&", "&quot;", `\`, " ",
		"script", "img src=x", "onerror=", "javascript:", "data:", "https://a.example", "<br>", "\x00",
	})
	rapid.Check(t, func(t *rapid.T) { checkHarmless(t, strings.Join(rapid.SliceOfN(pieces, 5, 60).Draw(t, "source"), "")) })
}

func FuzzMarkdownIsHarmless(f *testing.F) {
	f.Add("# Tea\n\n3. **a** [b](https://a.example \"c\") ![d](data:e) <f@a.example>\n\n| g |\n|:-:|\n| `h` <br> |\n")
	f.Add("```go\n<script>\n```\n> - [x] ~~a~~ C:\\me\\.ssh &lt; [r]\n\n[r]: javascript:a")
	f.Fuzz(func(t *testing.T, source string) { checkHarmless(t, source) })
}

func checkHarmless(t rapid.TB, source string) {
	elements := strings.Fields("p br a em strong del code pre blockquote ul ol li input hr table thead tbody tr th td h1 h2 h3 h4 h5 h6")
	for tokens := html.NewTokenizer(strings.NewReader(string(Markdown(source)))); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Type != html.TextToken && !slices.Contains(elements, token.Data) {
			t.Fatalf("it made %v", token)
		}
		for _, a := range token.Attr {
			scheme, _, _ := strings.Cut(strings.ToLower(a.Val), ":")
			leadsAway := a.Key == "href" && slices.Contains([]string{"http", "https", "mailto"}, scheme)
			if !leadsAway && !slices.Contains(strings.Fields("target rel class align checked disabled type start"), a.Key) {
				t.Fatalf("it made %v", token)
			}
		}
	}
}
