package profile

import (
	"strings"
	"sync"
)

// profilesOf is by tool.
var profilesOf = sync.OnceValue(func() map[string][]string {
	of := map[string][]string{}
	for _, p := range profiles {
		for tool := range strings.FieldsSeq(p.tools) {
			of[tool] = append(of[tool], p.name)
		}
	}
	return of
})

// signs also takes a tool's name for a sign of its first profile.
var signs = sync.OnceValue(func() *Lexicon {
	var topics []Topic
	for _, p := range profiles {
		topics = append(topics, Topic{p.name, p.english, p.chinese, p.extensions})
	}
	for tool, names := range profilesOf() {
		topics = append(topics, Topic{Name: names[0], English: tool})
	}
	return NewLexicon(topics...)
})

// Select returns the profiles that a message calls for, each with the first sign of it.
func Select(message string) map[string]string { return signs().Find(message) }

// ForNames returns the profiles that can read the documents which a listing names.
func ForNames(listing string) map[string]string {
	chosen := signs().choose(strings.ToLower(listing), func(word string, dotted bool) []string {
		if dotted {
			return []string{"." + word}
		}
		return nil
	})
	delete(chosen, Files) // read_file is always offered
	return chosen
}
