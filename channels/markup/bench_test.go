package markup

import (
	"strings"
	"testing"
)

// reply returns at least n bytes of Markdown such as a model writes.
func reply(n int) string {
	const section = "## Setting up\n\nThe service reads **one file** at start, and `reload` applies changes to it. " +
		"See [the guide](https://example.com/guide) for the rest. 配置修改后无需重启。\n\n" +
		"1. Install the package.\n2. Edit the file:\n   - set the *port*\n   - set the token\n\n" +
		"```python\ndef main():\n    serve(port=8080)\n```\n\n" +
		"| Key | Default |\n|---|--:|\n| port | 8080 |\n| workers | 4 |\n\n> Keep the token private.\n\n"
	return strings.Repeat(section, n/len(section)+1)
}

func benchmark(b *testing.B, inputs map[string]string) {
	for name, markdown := range inputs {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(markdown)))
			b.ReportAllocs()
			for b.Loop() {
				Split(Render(markdown), telegram)
			}
		})
	}
}

func BenchmarkReply(b *testing.B) {
	benchmark(b, map[string]string{
		"short prose":   "The meeting is at 3 pm tomorrow. Shall I set a reminder?",
		"short styled":  "The meeting is at **3 pm** tomorrow. Shall I set a reminder?",
		"9 KB":          reply(9000),
		"1 MB":          reply(1 << 20),
		"1 MB unbroken": strings.Repeat("中", 1<<20/3),
	})
}

func BenchmarkExtreme(b *testing.B) {
	benchmark(b, extremes(1<<20))
}
