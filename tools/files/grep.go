package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	grepBlock   = 64 << 10 // bytes searched at a time
	grepMaxLine = 16 << 20 // bytes
	// A long line is shown from hitBefore characters before its match.
	hitLength, hitBefore = 300, 100
)

var (
	errNotText  = errors.New("it is a binary file")
	errPageFull = errors.New("no room for more hits")
)

type grepArgs struct {
	Pattern    string         `json:"pattern" alias:"regex,query"`
	Path       tools.ReadPath `json:"path,omitempty" alias:"file_path,file,dir,directory"`
	IgnoreCase bool           `json:"ignore_case,omitempty" alias:"case_insensitive"`

	matcher *matcher
}

func (a *grepArgs) Normalize() (err error) {
	if a.Pattern == "" {
		return errors.New("pattern is empty")
	}
	if a.matcher, err = newMatcher(a.Pattern, a.IgnoreCase); err != nil {
		return fmt.Errorf(`%w; escape literal punctuation with \, and do without look-around and back-references`, err)
	}
	return nil
}

// A search is one run of grep.
type search struct {
	*matcher
	env      tools.Env
	buffer   []byte
	out      page
	nonASCII bool // the pattern's bytes would differ in another encoding
	foreign  int  // files where that may have hidden a match
}

func grep(ctx context.Context, env tools.Env, a grepArgs) (tools.Result, error) {
	s := &search{
		matcher: a.matcher, env: env, buffer: make([]byte, grepBlock),
		nonASCII: utf8.RuneCountInString(a.Pattern) < len(a.Pattern),
	}
	var w walker
	w.visit = func(folder *os.Root, entry fs.DirEntry, name string) bool {
		// To close a file of the gateway's database would cost the process SQLite's locks.
		if !entry.Type().IsRegular() || strings.HasPrefix(entry.Name(), store.FileName) {
			return true
		}
		err := s.file(ctx, place{root: folder, name: entry.Name()}, filepath.Join(string(a.Path), name))
		if err != nil && !errors.Is(err, errNotText) && !errors.Is(err, errPageFull) {
			w.skipped++
		}
		return !errors.Is(err, errPageFull)
	}
	return at(env, a.Path, func(p place) (tools.Result, error) {
		info, err := p.root.Stat(p.name)
		if err != nil {
			return tools.Result{}, err
		}
		if info.IsDir() {
			err = w.walk(ctx, p)
		} else {
			err = s.file(ctx, p, string(a.Path))
		}
		switch {
		case errors.Is(err, errPageFull):
			w.stopped = true
		case errors.Is(err, errNotText):
			return tools.Result{}, errBinary(p)
		case errors.Is(err, bufio.ErrTooLong):
			return tools.Result{}, fmt.Errorf("%s has a line of over %d MB; search it with run_command", p.shown, grepMaxLine>>20)
		case err != nil:
			return tools.Result{}, err
		case s.out.lines == 0:
			s.out.note("No matches.")
		}
		w.report(&s.out)
		if s.foreign > 0 {
			s.out.note("Files that are not UTF-8, where only ASCII can match: %d. Use read_file with encoding for those.", s.foreign)
		}
		return s.out.result(), nil
	})
}

// file adds the hits in one file, whose absolute path is given.
func (s *search) file(ctx context.Context, p place, path string) error {
	f, err := p.open(ctx, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	err = s.scan(f, path)
	if errors.Is(err, errNotText) { // UTF-16 looks binary until it is decoded
		head, _ := f.head()
		if charset, _ := charsetOf(head, ""); charset != encoding.Nop {
			return s.scan(decoded(io.NewSectionReader(f, 0, f.info.Size()), charset), path)
		}
	}
	return err
}

func (s *search) scan(r io.Reader, path string) error {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(s.buffer, grepMaxLine)
	blocks.Split(wholeLines)
	for passed, foreign := 0, false; blocks.Scan(); {
		block := blocks.Bytes()
		if passed == 0 {
			block = bytes.TrimPrefix(block, []byte("\ufeff"))
			if bytes.IndexByte(block, '\n') < 0 { // the whole file, so its line ends are lone CRs if any
				block = bytes.ReplaceAll(block, []byte("\r"), []byte("\n"))
			}
		}
		if s.nonASCII && !foreign && !utf8.Valid(block) {
			foreign = true
			s.foreign++
		}
		if !s.lines(block, path, passed) {
			return errPageFull
		}
		passed += bytes.Count(block, []byte("\n"))
	}
	return blocks.Err()
}

// wholeLines is a [bufio.SplitFunc] that yields as many lines at once as it has.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	if bytes.IndexByte(data, 0) >= 0 || bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return 0, nil, errNotText
	}
	n := len(data)
	if !atEOF {
		n = bytes.LastIndexByte(data, '\n') + 1
	}
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}

// lines adds the hits in a block that follows line n, and reports whether all fitted.
func (s *search) lines(block []byte, path string, n int) bool {
	haystack := s.haystack(block)
	if !s.mayMatch(haystack) {
		return true
	}
	for line := range bytes.Lines(block) {
		n++
		candidate := s.mayMatch(haystack[:len(line)])
		haystack = haystack[len(line):]
		if line = bytes.TrimRight(line, "\r\n"); !candidate || !s.Match(line) {
			continue
		}
		// Matching the masked line too keeps a pattern from spelling out a secret.
		masked := s.env.Mask.Hide(string(line))
		match := s.FindStringIndex(masked)
		if match != nil && !s.out.addHit(fmt.Sprintf("%s:%d:%s", Display(s.env, path), n, around(masked, match[0]))) {
			return false
		}
	}
	return true
}

// around returns a line, or if it is long the part around the byte at i.
func around(line string, i int) string {
	if !utf8.ValidString(line) {
		return "[not UTF-8; use read_file with encoding]"
	}
	if len(text.Head(line, hitLength)) == len(line) {
		return line
	}
	start := i - len(text.Tail(line[:i], hitBefore))
	part := text.Head(line[start:], hitLength)
	if start+len(part) < len(line) {
		part += "…"
	}
	if start > 0 {
		part = "…" + part
	}
	return part
}
