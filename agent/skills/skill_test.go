package skills

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const plain = "---\nname: tea\ndescription: \"Use when: thirsty\"\n---\nBoil.\n---\nPour.\n"

func TestSkillIsReadAsPeopleSaveIt(t *testing.T) {
	with := func(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain": plain, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "UTF-16": wide,
		"blank lines first": "\n\n" + plain, "no name": with("name: tea\n", ""), "capitals": with("name:", "Name:"),
		"no quotes":       with(`"Use when: thirsty"`, "Use when: thirsty"),
		"wrapped":         with(`"Use when: thirsty"`, "Use when: \n  thirsty"),
		"block":           with(`"Use when: thirsty"`, "|-\n  Use when: thirsty"),
		"no-break space":  with("name: ", "name:\u00a0"),
		"keys of its own": with("name:", "metadata: {\"bot\":{\"emoji\":\"🍵\",\"bins\":[\"curl\"]}}\nhooks: [1]\nname:"),
	} {
		s, err := Parse([]byte(text), "tea")
		if err != nil || s.Name != "tea" || strings.Join(strings.Fields(s.Description), " ") != "Use when: thirsty" || s.Body != "Boil.\n---\nPour.\n" {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestMalformedSkillNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"": "is empty", "# Tea": "must begin with frontmatter", "---\nname: tea": "no closing line", "---\n- a\n---": "must be lines such as",
		"---\nname: tea\n---": "no description", "---\ndescription: x\n---": "no name", "---\nname: a/b\ndescription: x\n---": "must be 1 to 64",
		"---\nname: tea\n\tdescription: x\n---":                          "not valid YAML: line",
		"---\nname: tea\nname: cup\n---":                                 "line 3 of SKILL.md sets name a second time",
		"---\nname: tea\ndescription: caf\xe9\n---":                      "not UTF-8",
		"---\nname: a\ndescription: x\ncompletion: [{type: tasty}]\n---": `no check of the type "tasty"`,
		plain + strings.Repeat("x", maxText):                             "larger than 1 MiB",
	} {
		if _, err := Parse([]byte(text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestRunnerIsDeclaredInAnyOfItsForms(t *testing.T) {
	const loop = "## Item Loop\nRead.\n```\n# a comment\n```\n### More\nNote.\n## Finalize ##\nWrite.\n# Other\nNo."
	want := &Runner{
		Output: OutputJSON, ResultSink: SinkBoth, ItemPath: "{{task.outputDir}}/{{item.safeId}}.json", Parallelism: 3,
		ItemLoop: "Read.\n```\n# a comment\n```\n### More\nNote.", Finalize: "Write.",
	}
	settings := [][2]string{{"mode", "runner"}, {"allowedTools", "read_pdf, read_word"}, {"item_output", "JSON_object"}, {"itemResultPathTemplate", want.ItemPath}, {"parallelism", "3"}}
	each := func(format string) (lines string) {
		for _, s := range settings {
			lines += fmt.Sprintf(format+"\n", s[0], s[1])
		}
		return lines
	}
	for name, text := range map[string]string{
		"frontmatter": each("%s: %s # a remark") + "---\n",
		"metadata":    "metadata:\n" + each("  %s: '%s'") + "---\n",
		"list":        "---\n## Managed Runtime\n" + each("- **%s**: `%s`"),
		"table":       "---\n## 2. Managed runtime\n| Key | Value |\n|---|---|\n" + each("| %s | %s |"),
		"code":        "---\n## Managed Runtime\n```yaml\n" + strings.Replace(each("%s: %s"), " read_pdf, ", "\n  - read_pdf\n  - ", 1) + "```\n",
	} {
		s, err := Parse([]byte("---\ndescription: x\n"+text+loop), "a")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(s.Runner, want) || fmt.Sprint(s.Tools) != "[read_pdf read_word]" {
			t.Errorf("%s: got %+v with %q", name, s.Runner, s.Tools)
		}
	}
}

func TestComposedSkillKeepsItsWordsAndItsOtherSettings(t *testing.T) {
	old, err := Parse([]byte("---\nname: a\ndescription: >\n  Old\n\n  words.\nallowed-tools: [grep]\n---\nOld."), "")
	if err != nil {
		t.Fatal(err)
	}
	words := rapid.Map(rapid.SliceOf(rapid.SampledFrom([]string{"---", "\n", ": ", "#", "\"", "'", "茶", " ", "name", "{{", "|", "template"})),
		func(parts []string) string { return "x" + strings.Join(parts, "") + "x" })
	rapid.Check(t, func(t *rapid.T) {
		a := arguments{Name: "a", Description: words.Draw(t, "description"), Content: words.Draw(t, "content")}
		s, err := compose(a, old)
		if err != nil || s.Description != a.Description || s.Body != a.Content+"\n" || fmt.Sprint(s.Tools) != "[grep]" {
			t.Fatalf("got %+v, %v", s, err)
		}
	})
}
