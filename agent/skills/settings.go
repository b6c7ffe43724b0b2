package skills

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/clawgate/clawgate/agent/completion"
)

const maxFrontmatter = 64 << 10 // bytes

// settings are what a skill declares, by [fold]ed key. Values stay as nodes, so
// that they keep their spelling and nothing unknown is ever expanded.
type settings map[string]*yaml.Node

// fold makes allowedTools, allowed-tools and Allowed Tools the same.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}

// splitFrontmatter returns the YAML with the lines before it left blank, so that errors count lines as the file does.
func splitFrontmatter(text string) (front, body string, _ error) {
	start, at := -1, 0
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimRightFunc(line, unicode.IsSpace); {
		case trimmed == "---" && start >= 0:
			return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:at], text[at+len(line):], nil
		case start < 0 && strings.TrimSpace(line) == "---":
			start = at + len(line)
		case start < 0 && trimmed != "":
			return "", "", errors.New(fileName + " must begin with frontmatter: name and description between two lines of ---")
		}
		at += len(line)
	}
	if start < 0 {
		return "", "", errors.New(fileName + " is empty")
	}
	return "", "", errors.New("the frontmatter of " + fileName + " has no closing line of ---")
}

func parseFrontmatter(front string) (settings, error) {
	if len(front) > maxFrontmatter {
		return nil, fmt.Errorf("the frontmatter of %s is larger than %d KiB", fileName, maxFrontmatter>>10)
	}
	var document yaml.Node
	front = quoteTemplates(front)
	if err := yaml.Unmarshal([]byte(front), &document); err != nil && yaml.Unmarshal([]byte(quoteProse(front)), &document) != nil {
		return nil, fmt.Errorf("the frontmatter of %s is not valid YAML: %s", fileName, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the frontmatter of " + fileName + ` must be lines such as "name: my-skill"`)
	}
	s := settings{}
	if repeated := s.add(document.Content[0]); repeated != nil {
		return nil, fmt.Errorf("line %d of %s sets %s a second time", repeated.Line, fileName, repeated.Value)
	}
	// The format's validator allows keys of one's own only under metadata.
	for _, key := range []string{"managedruntime", "runtime", "metadata"} {
		if nested := s[key]; nested != nil && nested.Kind == yaml.MappingNode {
			s.add(nested)
		}
	}
	return s, nil
}

// add takes in the entries of a mapping that are not set yet, and returns the key of one that is.
func (s settings) add(mapping *yaml.Node) (repeated *yaml.Node) {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if value.Alias != nil {
			value = value.Alias
		}
		if s[fold(key.Value)] == nil {
			s[fold(key.Value)] = value
		} else {
			repeated = key
		}
	}
	return repeated
}

// quoteTemplates keeps YAML from taking a path such as {{artifactPath}} for a mapping.
func quoteTemplates(front string) string {
	return rewrite(front, func(key, value string) string {
		if strings.HasSuffix(fold(key), "pathtemplate") && strings.HasPrefix(value, "{{") {
			return "'" + strings.ReplaceAll(withoutComment(value), "'", "''") + "'"
		}
		return ""
	})
}

// quoteProse mends the commonest fault of published skills, a description that holds ": " and no quotes.
// It also mends the no-break space that text from a web page can have after a key.
func quoteProse(front string) string {
	return rewrite(strings.ReplaceAll(front, ":\u00a0", ": "), func(key, value string) string {
		if strings.TrimSpace(key) == key && yaml.Unmarshal([]byte("key: "+value), &yaml.Node{}) != nil && (strings.Contains(value, ": ") || fold(key) == "description") {
			return ">-\n " + value
		}
		return ""
	})
}

// rewrite replaces the value of each "key: value" line for which change returns another.
func rewrite(front string, change func(key, value string) string) string {
	var b strings.Builder
	for line := range strings.Lines(front) {
		if key, value, ok := strings.Cut(line, ": "); ok {
			if value = change(key, strings.TrimSpace(value)); value != "" {
				line = key + ": " + value + "\n"
			}
		}
		b.WriteString(line)
	}
	return b.String()
}

func withoutComment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

func (s settings) text(key string) string {
	if node := s[fold(key)]; node != nil && node.Tag != "!!null" {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

// tools reads a list, or names between spaces or commas. What a name has in brackets, as in Bash(git:*), is dropped.
// It returns nil only if there is no such setting.
func (s settings) tools() []string {
	node := s[fold("allowedTools")]
	if node == nil || node.Tag == "!!null" {
		return nil
	}
	listed, depth := node.Value, 0
	for _, entry := range node.Content {
		listed += " " + entry.Value
	}
	return append([]string{}, strings.FieldsFunc(listed, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth > 0 || unicode.IsSpace(r) || strings.ContainsRune(",，、;)[]\"'`", r)
	})...)
}

func (s settings) terms() (terms completion.Terms, err error) {
	switch node := s["completion"]; {
	case node == nil:
	case node.Kind == yaml.SequenceNode:
		err = node.Decode(&terms.Checks)
	case node.Kind == yaml.MappingNode:
		err = node.Decode(&terms)
	}
	if err != nil {
		return terms, err
	}
	return terms, terms.Validate()
}
