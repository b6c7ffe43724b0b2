package secret

import (
	"slices"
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
