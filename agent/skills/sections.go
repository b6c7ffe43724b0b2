package skills

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// addSections takes in what a body declares and the frontmatter has not.
func (s settings) addSections(body string) {
	declared := declarations(section(body, "Managed Runtime"))
	for _, title := range []string{"Item Loop", "Finalize"} {
		if instructions := section(body, title); instructions != "" {
			declared[fold(title)] = instructions
		}
	}
	for key, value := range declared {
		if s[key] == nil {
			s[key] = &yaml.Node{Kind: yaml.ScalarNode, Value: value}
		}
	}
}

// section returns what stands under a heading, with its subsections.
func section(body, title string) string {
	var found strings.Builder
	level, fence := 0, ""
	for line := range strings.Lines(body) {
		trimmed := strings.TrimSpace(line)
		depth := len(trimmed) - len(strings.TrimLeft(trimmed, "#"))
		switch {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) {
				fence = ""
			}
		case strings.HasPrefix(trimmed, "```"), strings.HasPrefix(trimmed, "~~~"):
			fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
		case depth == 0:
		case level == 0 && strings.TrimLeft(fold(trimmed), "0123456789") == fold(title):
			level = depth
			continue
		case depth <= level:
			return strings.TrimSpace(found.String())
		}
		if level > 0 {
			found.WriteString(line)
		}
	}
	return strings.TrimSpace(found.String())
}

// declarations reads "key: value" lines, whether plain, in a list, in a table or in
// a code block. The first of a key counts, and one without a value takes the list below it.
func declarations(section string) map[string]string {
	declared, open := map[string]string{}, ""
	for line := range strings.Lines(section) {
		line = strings.TrimSpace(strings.NewReplacer("`", "", "**", "", "：", ":").Replace(line))
		if row, ok := strings.CutPrefix(line, "|"); ok {
			line = strings.Replace(strings.TrimSuffix(row, "|"), "|", ":", 1)
		}
		entry := strings.TrimLeft(line, "-*+ ")
		key, value, ok := strings.Cut(entry, ":")
		_, known := declared[fold(key)]
		switch {
		case ok && !known:
			open, declared[fold(key)] = "", strings.Trim(withoutComment(value), `"'`)
			if strings.TrimSpace(value) == "" {
				open = fold(key)
			}
		case !ok && entry != line && open != "":
			declared[open] += " " + withoutComment(entry)
		case line != "":
			open = ""
		}
	}
	return declared
}
