package secret

import (
	"strings"
	"testing"
)

func TestACodeIsTheSameHoweverItIsTyped(t *testing.T) {
	for _, typed := range []string{"OIB2-K7QD", "`oib2 k7qd`", "0182k7qd.", "OIB2–K7QD\u200b", "ＯＩ８２－ｋ７ｑｄ。"} {
		if got := PlainCode(typed); got != "OIB2K7QD" {
			t.Errorf("%q is read as %q", typed, got)
		}
	}
	if code := NewCode(3); len(code) != 14 || PlainCode(code) != strings.ReplaceAll(code, "-", "") {
		t.Errorf("%q is read as %q", code, PlainCode(code))
	}
}
