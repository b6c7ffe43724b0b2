package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools"
)

type appendArgs struct {
	writeArgs
	Encoding string `json:"encoding,omitempty" offer:"no"` // named by the error that calls for it
}

func appendFile(ctx context.Context, env tools.Env, a appendArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		f, err := p.open(ctx, os.O_RDWR|os.O_APPEND)
		isNew := errors.Is(err, fs.ErrNotExist)
		var head []byte
		if err == nil {
			defer f.Close()
			head, err = f.head()
		}
		if err != nil && !isNew {
			return tools.Result{}, err
		}
		addition, err := a.matching(p, head)
		if err != nil {
			return tools.Result{}, err
		}
		result := tools.Result{Text: fmt.Sprintf("Appended %d bytes to %s.", len(addition), p.shown)}
		if isNew {
			return result, p.replace(strings.NewReader(addition))
		}
		if n, err := f.WriteString(addition); err != nil {
			if n > 0 {
				err = errors.Join(err, p.takeBack(ctx, int64(n)))
			}
			return tools.Result{}, err
		}
		return result, f.Sync()
	})
}

// matching returns the content in the encoding and with the line ends of a file
// that starts with head.
func (a appendArgs) matching(p place, head []byte) (string, error) {
	charset, err := charsetOf(head, a.Encoding)
	if err != nil {
		return "", err
	}
	start, err := charset.NewDecoder().String(string(head))
	if len(head) == headSize {
		start = strings.TrimSuffix(start, text.Tail(start, 3)) // may be pieces of a character
	}
	switch {
	case strings.Contains(start, "\x00"):
		return "", errBinary(p)
	case err != nil || garbled(start, charset):
		return "", errGarbled(p.shown, charset)
	}
	return encode(withLineEnd(a.Content, lineEnd(start)), charset)
}

// takeBack removes the n bytes that a failed append left. It opens the file anew,
// since Windows cannot truncate one that is open for appending.
func (p place) takeBack(ctx context.Context, n int64) error {
	f, err := p.open(ctx, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Truncate(f.info.Size() - n)
}
