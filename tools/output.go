package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

const (
	// MaxResult is the most characters that a result's text may have.
	MaxResult = 20_000
	// MaxBody is how much of that a tool may fill, and still have room to say
	// what it left out.
	MaxBody = MaxResult - 500
	// MaxWhole is about the most characters that are kept of a longer result. It
	// holds a sheet of 100,000 rows, so that one search covers all of them.
	MaxWhole = 8_000_000
)

// finish makes every text in r fit to store and to show.
func (e Env) finish(r Result) Result {
	if write := r.Write; write != nil {
		return Result{Usage: r.Usage, Write: func(tx *store.Tx) (Result, error) {
			written, err := write(tx)
			return e.finish(written), err
		}}
	}
	clean := func(s string) string { return Printable(e.Mask.Hide(s)) }
	r.Text, r.Whole = clean(r.Text), clean(r.Whole)
	if short := cut(r.Text, MaxBody); !r.Final && short != r.Text {
		r.Text, r.Whole = short, cut(r.Text, MaxWhole)
	}
	if strings.TrimSpace(r.Text) == "" {
		r.Text = "(no output)"
	}
	if q := r.Question; q != nil {
		q.Text, q.Reason, q.Options = clean(q.Text), clean(q.Reason), slices.Clone(q.Options)
		for i, option := range q.Options {
			q.Options[i] = clean(option)
		}
	}
	if f := r.File; f != nil {
		f.Name, f.Caption = clean(f.Name), clean(f.Caption)
	}
	return r
}

// cut keeps so many characters of s, unless the note that says so would take as many as it saves.
func cut(s string, keep int) string {
	length := utf8.RuneCountInString(s)
	if length <= keep+MaxResult-MaxBody {
		return s
	}
	return fmt.Sprintf("%s\n[Cut: these are the first %d of %d characters. For the rest, ask for a smaller part at a time.]",
		text.Head(s, keep), keep, length)
}

// Printable spells out as \xNN the bytes of s that are not UTF-8, and NUL, which
// databases and model servers refuse. Unlike a replacement mark, that loses nothing.
func Printable(s string) string {
	if utf8.ValidString(s) && !strings.Contains(s, "\x00") {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, s[0])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
