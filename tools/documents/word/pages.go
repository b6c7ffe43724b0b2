package word

import (
	"strings"

	"github.com/clawgate/clawgate/internal/text"
)

// PageSize is about how many characters make a page. A file does not say where its pages end.
const PageSize = 1800

// Pages are the parts of a text.
type Pages []string

// Paginate cuts s at the end of a line near each [PageSize] characters, or else of a word.
func Paginate(s string) (pages Pages) {
	for s = strings.TrimSpace(s); s != ""; {
		page := text.Head(s, PageSize*5/4)
		if len(page) < len(s) {
			least := len(text.Head(s, PageSize*9/10))
			for _, end := range []string{"\n", "。", " "} {
				if i := strings.Index(page[least:], end); i >= 0 {
					page = page[:least+i+len(end)]
					break
				}
			}
		}
		pages, s = append(pages, strings.TrimRight(page, " \n")), strings.TrimLeft(s[len(page):], "\n")
	}
	return pages
}

// Count returns the number of pages.
func (p Pages) Count() int { return len(p) }

// Text returns pages first to last, counted from 1.
func (p Pages) Text(first, last int) ([]string, error) { return p[first-1 : last], nil }
