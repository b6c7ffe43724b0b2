package secret

import (
	"slices"
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	for _, tc := range []struct {
		name    string
		values  []string
		s, want string
	}{
		{"no secrets", nil, "sk-123456", "sk-123456"},
		{"every occurrence", []string{"123:abcdef"}, "/bot123:abcdef/x 123:abcdef", "/bot[secret]/x [secret]"},
		{"one inside another", []string{"abcdef", "sk-abcdef-99"}, "sk-abcdef-99 abcdef", "[secret] [secret]"},
		{"overlapping", []string{"abcdefgh", "efghijkl"}, "<abcdefghijkl>", "<[secret]>"},
		{"in a URL", []string{"p@ss/word"}, "http://u:p%40ss%2Fword@host", "http://u:[secret]@host"},
		{"part of the mask", []string{"secret", "abcdefgh"}, "abcdefgh", "[secret]"},
		{"too short to be one", []string{"", "token"}, "a token", "a token"},
		{"placeholder", []string{"ollama"}, "start ollama", "start ollama"},
	} {
		if got := NewMasker(tc.values...).Hide(tc.s); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestNewMaskerLeavesItsArgumentAlone(t *testing.T) {
	values := []string{"", "abcdef", "abcdefgh"}
	before := slices.Clone(values)
	NewMasker(values...)
	if !slices.Equal(values, before) {
		t.Errorf("values became %q", values)
	}
}

func TestHideSoFarShowsNoSecretHoweverItArrives(t *testing.T) {
	const s = "a sk-1 then sk-123456 and sk-sk-123456."
	mask := NewMasker("sk-123456")
	for size := 1; size <= len(s); size++ {
		var shown strings.Builder
		var held, piece string
		for chunk := range slices.Chunk([]byte(s), size) {
			piece, held = mask.HideSoFar(held + string(chunk))
			shown.WriteString(piece)
		}
		if shown.String() != mask.Hide(s) {
			t.Errorf("in pieces of %d: %q", size, shown.String())
		}
	}
}
