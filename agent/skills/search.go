package skills

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/clawgate/clawgate/internal/text"
)

// maxResults is how many skills a search gives of those installed, and of each registry's.
const maxResults = 5

func (l librarian) search(ctx context.Context, root, query string) string {
	query = text.Excerpt(query, 200)
	lines := []string{"Installed:"}
	for _, e := range closest(usable(l.List(root)), query) {
		lines = append(lines, e.line(300))
	}
	if len(lines) == 1 {
		lines[0] = "No installed skill matches."
	}
	for _, registry := range l.config.Registries {
		address, _ := url.Parse(registry) // validated
		found, err := l.config.search(ctx, address, query)
		found = slices.DeleteFunc(found, func(s listing) bool { return !strings.Contains(s.Source, "/") }) // not on GitHub
		switch {
		case err != nil:
			lines = append(lines, fmt.Sprintf("%s could not be searched: %v", address.Host, err))
		case len(found) == 0:
			lines = append(lines, "Nothing on "+address.Host+" matches.")
		default:
			lines = append(lines, "On "+address.Host+", each as the repo to install:")
		}
		for _, s := range found[:min(len(found), maxResults)] {
			lines = append(lines, fmt.Sprintf("- %s (%d installs)", text.Excerpt(s.Source+"@"+s.Name, 200), s.Installs))
		}
	}
	return strings.Join(lines, "\n")
}

// closest returns the entries that hold most of a query's words. One in a name counts double.
func closest(entries []Entry, query string) []Entry {
	terms := termsOf(strings.ToLower(query))
	scores := map[string]int{}
	for _, e := range entries {
		name, about := strings.ToLower(e.Name), strings.ToLower(e.Description)
		for _, term := range terms {
			if strings.Contains(name, term) {
				scores[e.Name] += 2
			} else if strings.Contains(about, term) {
				scores[e.Name]++
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return scores[e.Name] == 0 })
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return entries[:min(len(entries), maxResults)]
}

// termsOf returns a query's words. Chinese has no spaces, so each pair of its characters stands for one.
func termsOf(query string) (terms []string) {
	for word := range strings.FieldsFuncSeq(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		terms = append(terms, word)
		runes := []rune(word)
		for i := 1; i < len(runes); i++ {
			if unicode.Is(unicode.Han, runes[i-1]) && unicode.Is(unicode.Han, runes[i]) {
				terms = append(terms, string(runes[i-1:i+1]))
			}
		}
	}
	return terms
}
