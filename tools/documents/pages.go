package documents

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Selection says which pages to read.
type Selection struct {
	Front  int `json:"front_pages,omitempty"`
	Random int `json:"random_pages,omitempty"`
	Tail   int `json:"tail_pages,omitempty"`
	First  int `json:"first_page,omitempty" jsonschema:"start here, default 1" alias:"start_page"`
}

// Normalize implements [tools.Normalizer].
func (s *Selection) Normalize() error {
	if min(s.Front, s.Random, s.Tail, s.First) < 0 {
		return errors.New("page counts and first_page cannot be negative")
	}
	s.First = max(s.First, 1)
	return nil
}

// choose returns page numbers in order, each once.
func (s Selection) choose(total int) []int {
	var pages []int
	for page := s.First; page <= total; page++ {
		pages = append(pages, page)
	}
	if s.Front == 0 && s.Random == 0 && s.Tail == 0 || s.Front >= len(pages)-s.Tail {
		return pages
	}
	middle := pages[s.Front : len(pages)-s.Tail]
	rand.Shuffle(len(middle), func(i, j int) { middle[i], middle[j] = middle[j], middle[i] })
	middle = middle[:min(s.Random, len(middle))]
	slices.Sort(middle)
	return slices.Concat(pages[:s.Front], middle, pages[len(pages)-s.Tail:])
}

// A span is the pages from first to last.
type span struct{ first, last int }

// spans gathers consecutive pages, so many at most in each.
func spans(pages []int, most int) (all []span) {
	for _, page := range pages {
		if n := len(all) - 1; n >= 0 && all[n].last == page-1 && page-all[n].first < most {
			all[n].last = page
		} else {
			all = append(all, span{page, page})
		}
	}
	return all
}

func (s span) String() string {
	if s.first == s.last {
		return fmt.Sprint(s.first)
	}
	return fmt.Sprintf("%d-%d", s.first, s.last)
}

// A paged is a document whose pages are counted from 1.
type paged interface {
	Count() int
	Text(first, last int) ([]string, error)
}

// batch is how many pages are extracted before the result's length is looked at.
const batch = 500

// readPages returns the selected pages under a summary, in which remark follows their count.
func (j job) readPages(document paged, remark string) (string, error) {
	chosen := j.Pages.choose(document.Count())
	if len(chosen) == 0 {
		return "", fmt.Errorf("has no page %d, only %s", j.Pages.First, count(document.Count(), "page"))
	}
	var body strings.Builder
	shown, blank, room := 0, 0, j.Limits.Text
reading:
	for _, s := range spans(chosen, batch) {
		pages, err := document.Text(s.first, s.last)
		if err != nil {
			return "", err
		}
		for i, page := range pages {
			entry := fmt.Sprintf("\n\n[Page %d]\n%s", s.first+i, page)
			if room -= utf8.RuneCountInString(entry); room < 0 && shown > 0 {
				break reading
			}
			body.WriteString(entry)
			if shown++; page == "" {
				blank++
				body.WriteString("[No text: the page is blank, or a scan or picture.]")
			}
		}
	}
	summary := fmt.Sprintf("%s has %s%s.", j.Input, count(document.Count(), "page"), remark)
	if shown < document.Count() {
		list := fmt.Sprint(spans(chosen[:shown], shown))
		summary += fmt.Sprintf(" Shown: %s.", strings.ReplaceAll(strings.Trim(list, "[]"), " ", ", "))
	}
	if shown < len(chosen) {
		summary += fmt.Sprintf(" No more fit in one result; continue with first_page=%d.", chosen[shown])
	}
	if blank > 0 {
		summary += fmt.Sprintf(" No text on %s; scans and pictures are not read.", count(blank, "page"))
	}
	return summary + body.String(), nil
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
