// Package locale puts the gateway's own words to people into their language.
// A phrase is written in English where it is used, and that text is its key.
package locale

import "fmt"

// A Language is one in which notices can be given. The zero Language is English.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Say returns a phrase in the language, formatted as by [fmt.Sprintf]. A test
// finds each phrase that is written out in a call of Say or [Phrase], and fails
// if it lacks a translation.
func (l Language) Say(phrase string, args ...any) string {
	if l == Chinese {
		if translated, ok := chinese()[phrase]; ok {
			phrase = translated
		}
	}
	if len(args) == 0 {
		return phrase
	}
	return fmt.Sprintf(phrase, args...)
}

// Phrase marks text that will be passed to [Language.Say] elsewhere.
func Phrase(phrase string) string { return phrase }
