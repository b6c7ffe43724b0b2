package text

import "testing"

// How the quoted text renders is tested in channels/markup.
func TestQuoting(t *testing.T) {
	for _, tc := range []struct {
		name    string
		quote   func(string) string
		s, want string
	}{
		{"Literal escapes markup", Literal, `1. *a* [b](c) <d> \`, `1\. \*a\* \[b\]\(c\) \<d\> \\`},
		{"Literal makes one line", Literal, " a\n\n\tb ", "a b"},
		{"Literal shows controls", Literal, "a\x1b", `a\<U\+001B\>`},
		{"CodeBlock keeps white space", CodeBlock, "\ta\n\n b ", "```\n\ta\n\n b \n```"},
		{"CodeBlock outruns backticks", CodeBlock, "`a\n````", "`````\n`a\n````\n`````"},
		{"CodeBlock shows controls", CodeBlock, "a\rb", "```\na<U+000D>b\n```"},
		{"Visible keeps ordinary text", Visible, "中\tb\n👨‍👩‍👧", "中\tb\n👨‍👩‍👧"},
		{"Visible shows controls", Visible, "\x00\x7f\u0085\u202e\u2066", "<U+0000><U+007F><U+0085><U+202E><U+2066>"},
	} {
		if got := tc.quote(tc.s); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
