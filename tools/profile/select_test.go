package profile

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func namesOf(chosen map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(chosen)), " ")
}

func TestMessagesSelectTheirProfiles(t *testing.T) {
	for message, want := range map[string]string{
		"Hello! How are you?":                    "",
		"I will go to the profile of a stranger": "",
		"你好，讲个笑话":                                "",
		"Summarise these CONTRACTS":              "document",
		"what is in Q3.XLSX?":                    "spreadsheet",
		"see https://example.com/a":              "web",
		"fix main.go":                            "files",
		"把这份Word转成表格":                            "document spreadsheet",
		"帮我看看report.pdf里写了什么":                    "document",
		"每天早上提醒我喝水":                              "reminders",
		"use web_fetch, then write_excel":        "spreadsheet web",
	} {
		if got := namesOf(Select(message)); got != want {
			t.Errorf("%q selects %q, want %q", message, got, want)
		}
	}
}

func TestListingsSelectOnlyTheReadersOfTheirFiles(t *testing.T) {
	if got := namesOf(ForNames("file 12 a.PDF\nfile 3 web search.txt\nfile 9 b.xlsx")); got != "document spreadsheet" {
		t.Errorf("got %q", got)
	}
}
