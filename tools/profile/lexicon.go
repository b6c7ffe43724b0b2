package profile

import "strings"

// A Topic is something that a text can be about, with the signs of that. Each is a list of words, in lower case.
type Topic struct {
	Name string
	// English words match whole, or with a plural s. Chinese ones match anywhere.
	English, Chinese, Extensions string
}

// A Lexicon finds topics in text. An English word or an extension is a sign of only one.
type Lexicon struct {
	topics []Topic
	byWord map[string]string // English words, and extensions with their dot
}

// NewLexicon returns the lexicon of some topics.
func NewLexicon(topics ...Topic) *Lexicon {
	l := &Lexicon{topics, map[string]string{}}
	for _, topic := range topics {
		for word := range strings.FieldsSeq(topic.English) {
			l.byWord[word] = topic.Name
		}
		for extension := range strings.FieldsSeq(topic.Extensions) {
			l.byWord["."+extension] = topic.Name
		}
	}
	return l
}

// Find returns the names of a text's topics, each with the first sign of it.
func (l *Lexicon) Find(text string) map[string]string {
	text = strings.ToLower(text)
	chosen := l.choose(text, func(word string, dotted bool) []string {
		spellings := []string{word, strings.TrimSuffix(word, "s")}
		if dotted {
			return append(spellings, "."+word)
		}
		return spellings
	})
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= '⺀' }) {
		return chosen
	}
	for _, topic := range l.topics {
		for word := range strings.FieldsSeq(topic.Chinese) {
			if chosen[topic.Name] == "" && strings.Contains(text, word) {
				chosen[topic.Name] = word
			}
		}
	}
	return chosen
}

// choose looks up the spellings of each ASCII word in text.
func (l *Lexicon) choose(text string, spellings func(word string, afterDot bool) []string) map[string]string {
	chosen, start := map[string]string{}, 0
	for i := range len(text) + 1 {
		if i < len(text) && (text[i] == '_' || 'a' <= text[i] && text[i] <= 'z' || '0' <= text[i] && text[i] <= '9') {
			continue
		}
		if start < i {
			for _, word := range spellings(text[start:i], start > 0 && text[start-1] == '.') {
				if name := l.byWord[word]; name != "" && chosen[name] == "" {
					chosen[name] = strings.Clone(word)
				}
			}
		}
		start = i + 1
	}
	return chosen
}
