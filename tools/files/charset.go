package files

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headSize is how much of a file decides its line ends and whether it is binary.
const headSize = 8 << 10

// charsetOf returns the encoding of a file that starts with head. A byte order
// mark outranks the name. UTF-8 is [encoding.Nop], so that bad bytes stay as they
// are, to be noticed. Each encoding treats a mark as text, so an edit keeps it.
func charsetOf(head []byte, name string) (encoding.Encoding, error) {
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case bytes.HasPrefix(head, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case bytes.HasPrefix(head, []byte("\ufeff")), name == "":
		return encoding.Nop, nil
	}
	charset, err := htmlindex.Get(name)
	switch {
	case err != nil, charset == encoding.Replacement:
		return nil, fmt.Errorf("the encoding %q is unknown; use a name such as utf-8, %s", name, commonCharsets)
	case charset == unicode.UTF8:
		return encoding.Nop, nil
	}
	return charset, nil
}

const commonCharsets = "gb18030, big5, shift_jis, euc-kr, windows-1252 or utf-16le"

// decoded returns r as UTF-8, without its byte order mark.
func decoded(r io.Reader, charset encoding.Encoding) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(charset.NewDecoder()))
}

// garbled reports whether s, which was decoded from charset, is not what its
// author wrote. Decoders put a replacement mark for what they cannot read.
func garbled(s string, charset encoding.Encoding) bool {
	return !utf8.ValidString(s) || charset != encoding.Nop && strings.ContainsRune(s, utf8.RuneError)
}

func errGarbled(what string, charset encoding.Encoding) error {
	name, err := htmlindex.Name(charset)
	if err != nil {
		name = "utf-8"
	}
	return fmt.Errorf("%s is not %s text; call again with encoding set to its charset, such as %s",
		what, strings.ToUpper(name), commonCharsets)
}

// documentReader names the tool for a binary file, going by its name, or is empty.
func documentReader(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".pdf":
		return "read_pdf"
	case ".docx", ".docm", ".doc":
		return "read_word"
	case ".xlsx", ".xlsm", ".xls":
		return "read_excel"
	}
	return ""
}

func errDocument(p place, reader string) error {
	return fmt.Errorf("%s is a document, not plain text; %s reads it", p.shown, reader)
}

func errBinary(p place) error {
	if reader := documentReader(p.name); reader != "" {
		return errDocument(p, reader)
	}
	return fmt.Errorf("%s is a binary file; use run_command to work on it or send_file to deliver it "+
		"(if it is UTF-16 text without a byte order mark, set encoding to utf-16le)", p.shown)
}

// encode returns s in charset, or an error if charset cannot hold it.
func encode(s string, charset encoding.Encoding) (string, error) {
	encoded, err := charset.NewEncoder().String(s)
	if err != nil {
		return "", fmt.Errorf("the file's encoding, %s, lacks a character of the new text; nothing was changed", charset)
	}
	return encoded, nil
}

// lineEnd returns how the first line of s ends. Lone carriage returns count only
// in a text without line feeds, since elsewhere they are progress bars.
func lineEnd(s string) string {
	switch i := strings.IndexByte(s, '\n'); {
	case i > 0 && s[i-1] == '\r':
		return "\r\n"
	case i < 0 && strings.Contains(strings.TrimSuffix(s, "\r"), "\r"):
		return "\r"
	}
	return "\n"
}

// withLineEnd returns the model's text with the given line ends.
func withLineEnd(s, end string) string {
	if end == "\n" {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\n", end)
}
