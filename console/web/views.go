package web

import (
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"reflect"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
)

//go:embed files
var shellFiles embed.FS

// views are an area's templates, with the shell's, in each language.
type views struct {
	english, chinese func() *template.Template
	assets           assetNames
}

func newViews(area Area, assets assetNames) *views {
	in := func(l locale.Language) func() *template.Template {
		return sync.OnceValue(func() *template.Template {
			set := template.New("").Funcs(funcs(l)).Funcs(area.Funcs)
			for _, files := range []fs.FS{shellFiles, area.Files} {
				if names := filesOf(files, ".html"); len(names) > 0 {
					template.Must(set.ParseFS(files, names...)) // they are embedded, and tests show every page
				}
			}
			return set
		})
	}
	return &views{in(locale.English), in(locale.Chinese), assets}
}

func (v *views) in(l locale.Language) *template.Template {
	if l == locale.Chinese {
		return v.chinese()
	}
	return v.english()
}

func filesOf(files fs.FS, extension string) (names []string) {
	if files == nil {
		return nil
	}
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error { // they are embedded
		if path.Ext(name) == extension {
			names = append(names, name)
		}
		return err
	})
	return names
}

func funcs(l locale.Language) template.FuncMap {
	return template.FuncMap{
		"t":        l.Say,
		"explain":  func(cause any) string { return l.Explain(fmt.Sprint(cause)) },
		"icon":     icon,
		"markdown": Markdown,
		"when":     when,
		"clip":     func(limit int, s string) string { return text.Excerpt(s, limit) },
		"count":    func(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) },
		"size":     func(n any) string { return humanize.IBytes(uint64(reflect.ValueOf(n).Int())) },
		"segment":  func(s any) string { return url.PathEscape(fmt.Sprint(s)) },
		"dict":     dict,
	}
}

// when shows a [time.Time] or a [store.Instant], which console.js puts into the reader's zone.
func when(moment any) template.HTML {
	t, _ := moment.(time.Time)
	if instant, _ := moment.(store.Instant); instant != 0 {
		t = instant.Time()
	}
	if t.IsZero() {
		return "—"
	}
	return template.HTML(`<time datetime="` + t.UTC().Format(time.RFC3339) + `">` + t.Format("2006-01-02 15:04") + `</time>`)
}

// dict makes the argument of a template from names and values.
func dict(pairs ...any) (map[string]any, error) {
	if len(pairs)%2 != 0 {
		return nil, errors.New("dict takes pairs")
	}
	named := make(map[string]any, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		named[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	return named, nil
}
