package main

import (
	"bufio"
	"os"

	"golang.org/x/term"
)

// interactive reports whether a person can be asked things.
func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A keyboard reads from the terminal with an [editor].
type keyboard struct{ editor *editor }

func newKeyboard() keyboard {
	return keyboard{&editor{in: bufio.NewReader(os.Stdin), out: os.Stderr, size: terminalSize}}
}

func terminalSize() (width, height int) {
	if width, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}

// line reads up to Enter. Lines that are pasted together come as one text.
func (k keyboard) line(prompt string) (string, error) {
	return k.inRawMode(func() (string, error) { return k.editor.read(prompt, false) })
}

// secret reads a line without showing it.
func (k keyboard) secret(prompt string) (string, error) {
	return k.inRawMode(func() (string, error) { return k.editor.read(prompt, true) })
}

// freshLine reads a line, without what was typed before the prompt could be seen.
func (k keyboard) freshLine(prompt string) (string, error) {
	return k.inRawMode(func() (string, error) {
		k.editor.in.Reset(os.Stdin)
		if err := discardInput(int(os.Stdin.Fd())); err != nil {
			return "", err
		}
		return k.editor.read(prompt, false)
	})
}

// hold keeps what is typed between prompts from showing amid the output. It may be a secret.
func (keyboard) hold() (release func()) { return holdInput(int(os.Stdin.Fd())) }

func (k keyboard) inRawMode(read func() (string, error)) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	// Nothing more can be done for a terminal that has gone.
	restore := func() { _ = term.Restore(fd, before) }
	defer restore()
	k.editor.suspend = func() {
		restore()
		suspend()
		_, _ = term.MakeRaw(fd)
	}
	return read()
}
