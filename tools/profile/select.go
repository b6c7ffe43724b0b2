package profile

import (
	"strings"
	"sync"
)

type lookup struct {
	profilesOf map[string][]string // by tool
	byWord     map[string]string   // English words, tools' names, and extensions with their dot
}

var index = sync.OnceValue(func() lookup {
	l := lookup{map[string][]string{}, map[string]string{}}
	for _, p := range profiles {
		for word := range strings.FieldsSeq(p.english) {
			l.byWord[word] = p.name
		}
		for extension := range strings.FieldsSeq(p.extensions) {
			l.byWord["."+extension] = p.name
		}
		for tool := range strings.FieldsSeq(p.tools) {
			if l.profilesOf[tool] = append(l.profilesOf[tool], p.name); len(l.profilesOf[tool]) == 1 {
				l.byWord[tool] = p.name
			}
		}
	}
	return l
})

// Select returns the profiles that a message calls for, each with the first sign of it.
func Select(message string) map[string]string {
	message = strings.ToLower(message)
	chosen := choose(message, func(word string, dotted bool) []string {
		spellings := []string{word, strings.TrimSuffix(word, "s")}
		if dotted {
			return append(spellings, "."+word)
		}
		return spellings
	})
	if !strings.ContainsFunc(message, func(r rune) bool { return r >= '⺀' }) {
		return chosen
	}
	for _, p := range profiles {
		for word := range strings.FieldsSeq(p.chinese) {
			if chosen[p.name] == "" && strings.Contains(message, word) {
				chosen[p.name] = word
			}
		}
	}
	return chosen
}

// ForNames returns the profiles that can read the documents which a listing names.
func ForNames(listing string) map[string]string {
	chosen := choose(strings.ToLower(listing), func(word string, dotted bool) []string {
		if dotted {
			return []string{"." + word}
		}
		return nil
	})
	delete(chosen, Files) // read_file is always offered
	return chosen
}

// choose looks up the spellings of each ASCII word in text.
func choose(text string, spellings func(word string, afterDot bool) []string) map[string]string {
	chosen, start := map[string]string{}, 0
	for i := range len(text) + 1 {
		if i < len(text) && (text[i] == '_' || 'a' <= text[i] && text[i] <= 'z' || '0' <= text[i] && text[i] <= '9') {
			continue
		}
		if start < i {
			for _, word := range spellings(text[start:i], start > 0 && text[start-1] == '.') {
				if name := index().byWord[word]; name != "" && chosen[name] == "" {
					chosen[name] = strings.Clone(word)
				}
			}
		}
		start = i + 1
	}
	return chosen
}
