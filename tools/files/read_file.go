package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

const (
	defaultLimit = 2000
	// maxLine characters of a line fit on a page beside its number.
	maxLine = tools.MaxBody - 20
)

type readArgs struct {
	Path     tools.ReadPath `json:"path" alias:"file_path,file,filename"`
	Offset   int            `json:"offset,omitempty" jsonschema:"lines to skip"`
	Limit    int            `json:"limit,omitempty" jsonschema:"lines, default 2000"`
	Encoding string         `json:"encoding,omitempty" jsonschema:"if not UTF-8, e.g. gb18030"`
	// Column is the characters to skip in the first line. The model learns of it
	// from a line that is longer than a page.
	Column int `json:"column,omitempty" offer:"no"`
}

func (a *readArgs) Normalize() error {
	if min(a.Offset, a.Limit, a.Column) < 0 {
		return errors.New("offset, limit and column cannot be negative")
	}
	a.Limit = cmp.Or(a.Limit, defaultLimit)
	return nil
}

func readFile(ctx context.Context, env tools.Env, a readArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		f, err := p.open(ctx, os.O_RDONLY)
		if err != nil {
			return tools.Result{}, err
		}
		defer f.Close()
		head, err := f.head()
		if err != nil {
			return tools.Result{}, err
		}
		if bytes.HasPrefix(head, []byte("%PDF-")) { // it may go on for long without a NUL
			return tools.Result{}, errDocument(p, "read_pdf")
		}
		charset, err := charsetOf(head, a.Encoding)
		if err != nil {
			return tools.Result{}, err
		}
		r := bufio.NewReaderSize(env.Masked(decoded(f, charset)), headSize)
		head, _ = r.Peek(headSize) // the next read meets any error again
		if strings.Contains(string(head), "\x00") {
			return tools.Result{}, errBinary(p)
		}
		end := lineEnd(string(head))
		return a.page(lineReader{r, end[len(end)-1]}, p, charset)
	})
}

func (a readArgs) page(r lineReader, p place, charset encoding.Encoding) (tools.Result, error) {
	var out page
	n := 0 // lines passed
	for ; n < a.Offset && r.more(); n++ {
		r.skipLine()
	}
	for skip := a.Column; r.more(); n, skip = n+1, 0 {
		line, whole := r.readLine(skip)
		if out.lines == a.Limit || !out.add(strconv.Itoa(n+1)+"\t"+line) {
			out.note("More lines follow. Continue with offset=%d.", n)
			break
		}
		if garbled(line, charset) {
			return tools.Result{}, fmt.Errorf("%w; if only that line is damaged, read around it with offset and limit",
				errGarbled(fmt.Sprintf("line %d of %s", n+1, p.shown), charset))
		}
		if !whole {
			out.note("Line %d goes on. Continue with offset=%d and column=%d, or skip its rest with offset=%d.", n+1, n, skip+maxLine, n+1)
			break
		}
	}
	if _, err := r.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return tools.Result{}, err
	}
	switch {
	case out.lines > 0:
	case n == 0:
		out.note("The file is empty.")
	default:
		out.note("Nothing at offset=%d: the file ends with line %d.", a.Offset, n)
	}
	return out.result(), nil
}

// A lineReader reads lines of any length in bounded memory. It takes an error for
// the end of the text; its source repeats the error to whoever reads next.
type lineReader struct {
	*bufio.Reader
	end byte
}

func (r lineReader) more() bool {
	_, err := r.Peek(1)
	return err == nil
}

func (r lineReader) skipLine() {
	for err := bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		_, err = r.ReadSlice(r.end)
	}
}

// readLine returns up to maxLine characters of the next line, after the first
// skip of them, and whether that reached the line's end.
func (r lineReader) readLine(skip int) (line string, whole bool) {
	for ; skip > 0; skip-- {
		if c, _, err := r.ReadRune(); err != nil || c == rune(r.end) {
			return "", true
		}
	}
	var b strings.Builder
	for err := bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && b.Len() <= (maxLine+1)*utf8.UTFMax; {
		var piece []byte
		piece, err = r.ReadSlice(r.end)
		b.Write(piece)
	}
	all := strings.TrimSuffix(strings.TrimSuffix(b.String(), "\n"), "\r")
	line = text.Head(all, maxLine)
	return line, len(line) == len(all)
}
