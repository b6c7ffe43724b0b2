package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/clawgate/clawgate/tools"
)

// Read hands the regular file that a path argument names to use, for the tools of
// other packages. Its errors are worded as the file tools word theirs.
func Read(ctx context.Context, env tools.Env, path string, use func(content io.Reader, size int64) error) error {
	var useErr error // kept from at, which takes any path error to be about the argument
	_, err := at(env, path, func(p place) (tools.Result, error) {
		f, err := p.open(ctx, os.O_RDONLY)
		if err == nil {
			defer f.Close()
			useErr = use(io.LimitReader(f.File, f.info.Size()), f.info.Size())
		}
		return tools.Result{}, err
	})
	return errors.Join(err, useErr)
}

// Replace gives the file that a path argument names new content, all at once or not at all.
func Replace(env tools.Env, path string, content io.Reader) error {
	_, err := at(env, path, func(p place) (tools.Result, error) { return tools.Result{}, p.replace(content) })
	return err
}

// CopyText copies text to w as UTF-8, without its byte order mark. Text that is
// not in the named encoding, by default UTF-8, is an error about the file shown.
func CopyText(w io.Writer, r io.Reader, encoding, shown string) error {
	raw := bufio.NewReader(r)
	head, _ := raw.Peek(len("\ufeff")) // the next read meets any error again
	charset, err := charsetOf(head, encoding)
	if err != nil {
		return err
	}
	in, out := bufio.NewReader(decoded(raw, charset)), bufio.NewWriter(w)
	for n := 1; ; n++ {
		line, err := in.ReadString('\n')
		if garbled(line, charset) || strings.Contains(line, "\x00") {
			return errGarbled(fmt.Sprintf("line %d of %s", n, shown), charset)
		}
		_, _ = out.WriteString(line) // Flush reports any failure
		if errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
	}
}
