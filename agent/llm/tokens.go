package llm

import "unicode/utf8"

const (
	framingTokens = 4    // the role and delimiters around a message or call
	imageTokens   = 1200 // providers scale pictures down, so the file's size says little
)

// EstimateTokens guesses what m costs in a prompt, without a tokenizer.
func EstimateTokens(m Message) int {
	n := framingTokens + textTokens(m.Text) + textTokens(m.Reasoning) + imageTokens*len(m.Images)
	for _, call := range m.Calls {
		n += framingTokens + textTokens(call.Name) + textTokens(call.Arguments)
	}
	return n
}

// textTokens counts a token for 3.5 ASCII characters, between prose and code,
// and one for three other bytes, which is one Chinese character.
func textTokens(s string) int {
	wide := 0
	for i := range len(s) {
		wide += int(s[i] / utf8.RuneSelf)
	}
	return ((len(s)-wide)*2+6)/7 + (wide+2)/3
}

func (r Request) tokens() int {
	n := r.Tools.Tokens()
	for _, m := range r.Messages {
		n += EstimateTokens(m)
	}
	return n
}
