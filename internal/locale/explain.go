package locale

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// causesFile maps the formats of other packages' errors, or parts of them, to their translations. The packages
// stay unaware of languages, and a test fails if no string in their source holds a key any more.
//
//go:embed chinese_causes.json
var causesFile []byte

// A cause finds an error in a text. A translation has %s for each of its values.
type cause struct {
	english *regexp.Regexp
	chinese string
}

func readCauses() (all map[string]string) {
	if err := json.Unmarshal(causesFile, &all); err != nil {
		panic("chinese_causes.json: " + err.Error())
	}
	return all
}

const verbPattern = `%[.0-9]*[sqdvw]`

// causes has the longest first, as it may hold a shorter one.
var causes = sync.OnceValue(func() (all []cause) {
	translations, verb := readCauses(), regexp.MustCompile(verbPattern)
	for _, format := range slices.SortedFunc(maps.Keys(translations), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		words := verb.Split(format, -1)
		for i := range words {
			words[i] = regexp.QuoteMeta(words[i])
		}
		all = append(all, cause{regexp.MustCompile(strings.Join(words, `(.+?)`)), translations[format]})
	}
	return all
})

// Explain returns a text with the errors that it knows in the language. It
// goes by their words, since an error may have been masked or sent as text on its way.
func (l Language) Explain(text string) string {
	if l != Chinese {
		return text
	}
	for _, c := range causes() {
		text = c.english.ReplaceAllStringFunc(text, func(found string) string {
			var values []any
			for _, value := range c.english.FindStringSubmatch(found)[1:] {
				values = append(values, value)
			}
			return fmt.Sprintf(c.chinese, values...)
		})
	}
	return text
}
