package discord

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/channels/markup"
	emulator "github.com/clawgate/clawgate/internal/emulator/discord"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"**bold** and _slanted_ ~~gone~~ `a*b`":  "**bold** and *slanted* ~~gone~~ `a*b`",
		"snake_case ||spoiler|| :smile: at 9:30": `snake\_case \|\|spoiler\|\| \:smile: at 9:30`,
		"(see https://example.com/a_b).":         "(see <https://example.com/a_b>).",
		"见https://example.com/a_(b)。好":           "见<https://example.com/a_(b)>。好",
		"[docs](https://example.com/a_b)":        "[docs](https://example.com/a_b)",
		"7. seven\n8. eight":                     "7\\. seven\n8\\. eight",
		`\-# small`:                              `\-# small`,
		"````md\n```go\n```\n````":               "```md\n`\u200b`\u200b`go\n`\u200b`\u200b`\n```",
	} {
		if got := write(markup.Render(source)); got != want {
			t.Errorf("%q is written as %q, want %q", source, got, want)
		}
	}
}

func TestPlainTextShowsAsItIs(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"*", "_", "~", "|", "`", "```", `\`, "[", "]", "(", ")", "<", ">", "#", "-", ":", ".", "1", " ", "\n", "a", "字", "😀",
		"@everyone", "@here", "<@1>", "<#1>", "https://", "http://a.example/",
	})
	rapid.Check(t, func(t *rapid.T) {
		plain := strings.Join(rapid.SliceOfN(pieces, 1, 30).Draw(t, "pieces"), "")
		if shown, _ := emulator.Render(write(markup.Text{Plain: plain})); shown != plain {
			t.Fatalf("%q shows as %q", plain, shown)
		}
	})
}

func TestLimitCountsTheWrittenMarkdown(t *testing.T) {
	simulate(t, func(w *world) {
		w.Set(func(c *emulator.Conditions) { c.Lenient = true })
		text := markup.Render(strings.Repeat(`\*\_😀字 `, 900) + "\n\n```go\n" + strings.Repeat("x := `a`\n", 500) + "```\n\n| a | b |\n|---|---|\n| 1 | 2 |")
		for _, part := range markup.Split(text, w.bot.Capabilities().Text) {
			sending := say("")
			sending.Text = part
			w.send(ann, sending)
		}
		var shown []string
		for _, m := range w.DirectSeat(1).Messages() {
			shown = append(shown, strings.Fields(m.Text)...)
		}
		if got, want := strings.Join(shown, " "), strings.Join(strings.Fields(text.Plain), " "); got != want {
			w.Errorf("shown:\n%s\nwant:\n%s", got, want)
		}
	})
}
