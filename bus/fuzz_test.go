package bus

import (
	"strings"
	"testing"
)

// Only what starts with a slash and a word is a command, and no word of it is lost.
func FuzzCommand(f *testing.F) {
	for _, typed := range []string{"/help", " /Approve\u3000ab12cd all\n", "/tmp/a is full", "/ new"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		name, args := parseCommand(Message{Text: typed})
		if forwarded, _ := parseCommand(Message{Text: typed, ForwardedFrom: "Ada"}); forwarded != "" {
			t.Fatalf("a forwarded message is the command %q", forwarded)
		}
		if name == "" {
			return
		}
		words := strings.Fields(typed)
		if strings.ToLower(words[0]) != "/"+name || strings.Join(words[1:], " ") != strings.Join(strings.Fields(args), " ") || args != strings.TrimSpace(args) {
			t.Fatalf("it gave %q and %q", name, args)
		}
	})
}
