package agent

import (
	"slices"
	"testing"
)

func TestCitedAddressesAreFoundAsPeopleWriteThem(t *testing.T) {
	for text, address := range map[string]string{
		"see https://example.com/a.":                    "https://example.com/a",
		"(at www.Example.com/a/), thanks":               "https://example.com/a",
		"[x](https://example.com/Go_(game)) and":        "https://example.com/Go_(game)",
		"**[x](https://example.com/a?b=1&c=2)**,":       "https://example.com/a?b=1&c=2#part",
		"看看https://example.com/a这个":                     "https://example.com/a",
		"请打开example.com/维基，谢谢":                          "http://example.com/%E7%BB%B4%E5%9F%BA",
		`{"url":"https://example.com/a?q=%E4%B8%AD+x"}`: "https://example.com/a?q=中+x",
	} {
		if found := citationsIn(text); !slices.Contains(found, citation(address)) {
			t.Errorf("%q gives %q, without %q", text, found, citation(address))
		}
	}
}

func TestAnAddressWithMoreInItIsNotCited(t *testing.T) {
	found := citationsIn("https://example.com/a?b=1")
	for _, address := range []string{
		"https://example.com/a?b=12", "https://example.com/a/x?b=1", "https://x.example.com/a?b=1",
		"https://x@example.com/a?b=1", "https://example.com:81/a?b=1", "https://example.com/A?b=1",
		"https://example.com/%61?b=1", "https://example.com/a?%62=1",
	} {
		if slices.Contains(found, citation(address)) {
			t.Errorf("%q passes for cited", address)
		}
	}
}
