package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"

	"github.com/clawgate/clawgate/tools"
)

type editArgs struct {
	Path       tools.WritePath `json:"path" alias:"file_path,file,filename"`
	OldText    string          `json:"old_text" alias:"old_string,old_str"`
	NewText    string          `json:"new_text" alias:"new_string,new_str"`
	ReplaceAll bool            `json:"replace_all,omitempty"`
	Encoding   string          `json:"encoding,omitempty" offer:"no"` // named by the error that calls for it
}

func (a *editArgs) Normalize() error {
	switch a.OldText {
	case "":
		return errors.New("old_text is empty; to create or add to a file, use write_file or append_file")
	case a.NewText:
		return errors.New("old_text and new_text are the same")
	}
	return nil
}

func editFile(ctx context.Context, env tools.Env, a editArgs) (tools.Result, error) {
	return at(env, a.Path, func(p place) (tools.Result, error) {
		content, charset, err := p.load(ctx, a.Encoding)
		if err != nil {
			return tools.Result{}, err
		}
		content, count, err := a.apply(content)
		if err != nil {
			return tools.Result{}, fmt.Errorf("%s was not changed: %w", p.shown, err)
		}
		if content, err = encode(content, charset); err != nil {
			return tools.Result{}, err
		}
		return tools.Result{Text: fmt.Sprintf("Edited %s. Matches replaced: %d.", p.shown, count)}, p.replace(strings.NewReader(content))
	})
}

// load returns a file's text, provided that encoding it again gives the same bytes.
func (p place) load(ctx context.Context, charsetName string) (string, encoding.Encoding, error) {
	f, err := p.open(ctx, os.O_RDONLY)
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return "", nil, err
	}
	if len(raw) > maxSize {
		return "", nil, fmt.Errorf("%s is over %d MB; change it with run_command", p.shown, maxMB)
	}
	charset, err := charsetOf(raw, charsetName)
	if err != nil {
		return "", nil, err
	}
	content := string(raw)
	if charset != encoding.Nop {
		content, err = charset.NewDecoder().String(content)
		if again, _ := encode(content, charset); err != nil || again != string(raw) {
			return "", nil, errGarbled(p.shown, charset)
		}
	}
	switch {
	case strings.Contains(content, "\x00"):
		return "", nil, errBinary(p)
	case garbled(content, charset):
		return "", nil, errGarbled(p.shown, charset)
	}
	return content, charset, nil
}

// apply makes the edit and counts the matches. read_file shows all line ends
// alike, so a line feed in old_text matches any, and those of new_text become
// the ones in use at the match. An old_text with a carriage return is literal.
func (a editArgs) apply(content string) (string, int, error) {
	end, flat, literal := lineEnd(content), content, strings.Contains(a.OldText, "\r")
	switch {
	case literal:
	case end == "\r":
		flat = strings.ReplaceAll(content, "\r", "\n")
	default:
		flat = strings.ReplaceAll(content, "\r\n", "\n")
	}
	count, first := strings.Count(flat, a.OldText), strings.Index(flat, a.OldText)
	switch {
	case count == 0 && strings.Contains(withoutSpace(flat), withoutSpace(a.OldText)):
		return "", 0, errors.New("old_text differs from it in white space; read the file and copy its tabs, trailing and no-break spaces exactly")
	case count == 0:
		return "", 0, errors.New("old_text is not in it; read the file and copy the text exactly")
	case !a.ReplaceAll && strings.Contains(flat[first+1:], a.OldText): // Count misses those that overlap
		return "", 0, fmt.Errorf("old_text is in it %d times; add text around it to single one out, or set replace_all", max(count, 2))
	case int64(len(content))+int64(count)*int64(len(a.NewText)-len(a.OldText)) > maxSize:
		return "", 0, fmt.Errorf("it would grow past %d MB", maxMB)
	case literal:
		return strings.ReplaceAll(content, a.OldText, a.NewText), count, nil
	}

	var out strings.Builder
	out.Grow(len(content))
	for range count {
		var before, match string
		i := strings.Index(flat, a.OldText)
		before, content = cutFlat(content, i)
		match, content = cutFlat(content, len(a.OldText))
		flat = flat[i+len(a.OldText):]
		out.WriteString(before)
		if strings.Contains(match, "\n") {
			out.WriteString(withLineEnd(a.NewText, lineEnd(match)))
		} else {
			out.WriteString(withLineEnd(a.NewText, end))
		}
	}
	out.WriteString(content)
	return out.String(), count, nil
}

func withoutSpace(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, s)
}

// cutFlat splits s after n bytes, counting CRLF as one.
func cutFlat(s string, n int) (before, after string) {
	i := 0
	for range n {
		if strings.HasPrefix(s[i:], "\r\n") {
			i++
		}
		i++
	}
	return s[:i], s[i:]
}
