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

// byteCost is what each byte adds, in twelfths of a token. Words merge into few
// tokens, while numbers and symbols hardly merge: by length alone, a table of
// figures would be put at under a third of its size.
var byteCost = func() (cost [256]uint8) {
	for b := range cost {
		switch {
		case b == ' ' || 'a' <= b && b <= 'z':
			cost[b] = 3
		case '0' <= b && b <= '9':
			cost[b] = 10
		case b < utf8.RuneSelf:
			cost[b] = 7
		default:
			cost[b] = 4 // a token for a Chinese character
		}
	}
	return cost
}()

func textTokens(s string) int {
	twelfths := 0
	for i := range len(s) {
		twelfths += int(byteCost[s[i]])
	}
	return (twelfths + 11) / 12
}

func (r Request) tokens() int {
	n := r.Tools.Tokens()
	for _, m := range r.Messages {
		n += EstimateTokens(m)
	}
	return n
}
