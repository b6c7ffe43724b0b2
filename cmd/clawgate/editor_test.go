package main

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// typing returns an editor, 20 columns by 3 rows, to which keys come a byte at a time.
func typing(keys string, screen io.Writer) *editor {
	in := bufio.NewReader(iotest.OneByteReader(strings.NewReader(keys)))
	return &editor{in: in, out: screen, size: func() (int, int) { return 20, 3 }}
}

func TestEditorReadsWhatWasMeant(t *testing.T) {
	const up, down, left = "\x1b[A", "\x1b[B", "\x1b[D"
	for name, c := range map[string]struct {
		keys string
		want []string
	}{
		"Chinese":            {"你好世界" + left + left + "\x7f，\r", []string{"你，世界"}},
		"joined emoji":       {"a👨‍👩‍👧\x7f\r", []string{"a"}},
		"words":              {"one two three\x17\x1bb\x0b2\x01\x1bf,\r", []string{"one, 2"}},
		"paste":              {"see " + pasteStart + "a~\r\n\tb\r" + pasteEnd + "c\r", []string{"see a~\n\tb\nc"}},
		"Alt-Enter":          {"a\x1b\rb\r", []string{"a\nb"}},
		"history":            {"a\x1b\rb\r" + up + up + "!\rc" + up + down + "\r", []string{"a\nb", "a\nb!", "c"}},
		"Ctrl-C discards":    {"oops\x03fine\r", []string{"fine"}},
		"Ctrl-C then leaves": {"oops\x03\x03more\r", nil},
		"Esc by itself":      {"a\x1bx\x1b\x1b[D!\r", []string{"a!x"}},
		"cut and put back":   {"one two three\x17\x01\x19 \x1bd\r", []string{"three  two"}},
		"unknown keys":       {"a\x1b[15~\x1bOP\x00b\r", []string{"ab"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			e := typing(c.keys, io.Discard)
			for line, err := e.read("> ", false); err == nil; line, err = e.read("> ", false) {
				got = append(got, line)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("read %q, want %q", got, c.want)
			}
		})
	}
}

func TestEditorKeepsALongLine(t *testing.T) {
	long := strings.Repeat("x", 6000)
	e := typing("", io.Discard)
	e.in.Reset(strings.NewReader(long + "\r"))
	if got, err := e.read("> ", false); got != long {
		t.Errorf("read %d of %d characters: %v", len(got), len(long), err)
	}
}

func TestEditorPutsTheCursorByColumns(t *testing.T) {
	var screen strings.Builder
	typing("", &screen).draw(&draft{prompt: "> ", before: "你好，", after: "一二三四五六七"}, false)
	if want := "> 你好，一二三四五\r\n六七\x1b[1A\r\x1b[8C"; !strings.HasSuffix(screen.String(), want) {
		t.Errorf("drew %q, want it to end in %q", screen.String(), want)
	}
}

func TestEditorNeitherShowsNorRecallsASecret(t *testing.T) {
	var screen strings.Builder
	e := typing(pasteStart+"sk-secret\r"+pasteEnd+"\r\x1b[A\r", &screen)
	key, _ := e.read("Key: ", true)
	recalled, _ := e.read("> ", false)
	if key != "sk-secret" || recalled != "" || strings.Contains(screen.String(), "sk-") {
		t.Errorf("read %q, recalled %q and drew %q", key, recalled, screen.String())
	}
}
