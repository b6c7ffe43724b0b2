package locale

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEveryCauseIsStillAnErrorAndKeepsItsValues(t *testing.T) {
	var literals []string
	walkSource(t, func(string) error { return nil }, func(node ast.Node) {
		if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
			value, _ := strconv.Unquote(literal.Value)
			literals = append(literals, value)
		}
	})
	verb := regexp.MustCompile(verbPattern)
	for format := range readCauses() {
		if !slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(literal, format) }) {
			t.Errorf("no error says %q: reword it in chinese_causes.json, or remove it", format)
		}
		if words := verb.Split(format, -1); words[0] == "" || words[len(words)-1] == "" {
			t.Errorf("%q must begin and end with words, or nothing bounds its values", format)
		}
		english := "before " + verb.ReplaceAllString(format, "<%d>") + " after"
		chinese := Chinese.Explain(english)
		if chinese == english || !strings.HasPrefix(chinese, "before ") || !strings.HasSuffix(chinese, " after") ||
			strings.Count(chinese, "<%d>") != strings.Count(english, "<%d>") || strings.Contains(chinese, "%!") || English.Explain(english) != english {
			t.Errorf("%q becomes %q", english, chinese)
		}
	}
}
