package files

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// asBrowserSends returns text with the line ends of a form.
func asBrowserSends(text string) string {
	return strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(text)
}

func TestAnEditKeepsEncodingAndLineEnds(t *testing.T) {
	for _, c := range [][3]string{
		{"a\nb\n", "a\nx\nb\n", "a\nx\nb\n"},
		{"a\r\nb", "a\nb\nc", "a\r\nb\r\nc"},
		{"a\nb\r\nc\rd\n", "A\nb\nc\nD\n", "A\nb\r\nc\rD\n"},
		{"\ufeffa\r\n", "b\n", "\ufeffb\r\n"},
		{"\xff\xfea\x00\r\x00\n\x00", "b\n", "\xff\xfeb\x00\r\x00\n\x00"},
		{"", "a\n", "a\n"},
	} {
		if got, err := Edited([]byte(c[0]), asBrowserSends(c[1])); string(got) != c[2] || err != nil {
			t.Errorf("%q edited to %q is %q (%v), want %q", c[0], c[1], got, err, c[2])
		}
	}
}

func TestAnEditChangesNothingElseAndHoldsWhatWasTyped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (s string) {
		for range random.IntN(12) {
			s += []string{"a", "好", "\n", "\r", "\r\n"}[random.IntN(5)]
		}
		return s
	}
	for range 5000 {
		old, typed := some(), asBrowserSends(some())
		text, _ := Editable([]byte(old))
		if same, _ := Edited([]byte(old), asBrowserSends(text)); string(same) != old {
			t.Fatalf("%q, saved as it was, became %q", old, same)
		}
		if got, _ := Edited([]byte(old), typed); asBrowserSends(string(got)) != typed {
			t.Fatalf("%q, edited to %q, became %q", old, typed, got)
		}
	}
}
