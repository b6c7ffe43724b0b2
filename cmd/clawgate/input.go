package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// interactive reports whether a person can be asked things.
func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A keyboard reads lines from the terminal, with editing and history. Ctrl-C and Ctrl-D give [io.EOF].
type keyboard struct{ editor *term.Terminal }

func newKeyboard() keyboard {
	return keyboard{term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "")}
}

// line reads up to Enter. Lines that are pasted together come as one text.
func (k keyboard) line(prompt string) (string, error) {
	return k.raw(func() (string, error) {
		k.editor.SetPrompt(prompt)
		k.editor.SetBracketedPasteMode(true)
		defer k.editor.SetBracketedPasteMode(false)
		var lines []string
		for {
			line, err := k.editor.ReadLine()
			if lines = append(lines, line); !errors.Is(err, term.ErrPasteIndicator) {
				return strings.Join(lines, "\n"), err
			}
			k.editor.SetPrompt("")
		}
	})
}

// secret reads a line without showing it.
func (k keyboard) secret(prompt string) (string, error) {
	return k.raw(func() (string, error) { return k.editor.ReadPassword(prompt) })
}

func (k keyboard) raw(read func() (string, error)) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }() // nothing more can be done for a terminal that has gone
	if width, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		_ = k.editor.SetSize(width, height)
	}
	text, err := read()
	if errors.Is(err, io.EOF) {
		fmt.Fprint(os.Stderr, "\r\n")
	}
	return strings.TrimSpace(text), err
}
