package strictjson

import (
	"fmt"
	"strings"
	"testing"
)

type file struct {
	Name    string `json:"name"`
	Derived int    `json:"-"`
	Parts   map[string]*struct {
		Size int `json:"size"`
	} `json:"parts"`
}

func TestMistakesAreNamedWithoutValues(t *testing.T) {
	for content, want := range map[string]string{
		" \n":                                    "the file is empty",
		"{\n\"name\": \"\xd6\xd0\"}":             "line 2: this is not UTF-8",
		"{\n\"name\": \"hush\",\n}":              "line 3: this is not valid JSON",
		`{"-": 1}`:                               "line 1: - is not a setting; the settings here are name, parts",
		"{\"name\": \"a\",\n\"NAME\": \"hush\"}": "line 2: name is given twice",
		`{"parts": {"a": {}, "A": {}, "a": {}}}`: "line 1: parts.a is given twice",
		`{"parts": {"a": {"size": "hush"}}}`:     "line 1: parts.a.size must be a whole number",
		`{"parts": ["hush"]}`:                    "line 1: parts must be an object",
	} {
		if got := fmt.Sprint(Decode([]byte(content), new(file))); !strings.HasPrefix(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%q: got %s, want %s", content, got, want)
		}
	}
}

func TestDecodeKnownListsTheRest(t *testing.T) {
	var f file
	unknown, err := DecodeKnown([]byte(`{"x": {"name": 1}, "parts": {"a": {"y": [], "Size": 2}}}`), &f)
	if err != nil || fmt.Sprint(unknown) != "[x parts.a.y]" || f.Parts["a"].Size != 2 {
		t.Errorf("got %v, %q, %v", f, unknown, err)
	}
}
