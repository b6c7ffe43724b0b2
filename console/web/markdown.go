package web

import (
	"bytes"
	"errors"
	"html/template"
	"net/url"
	"slices"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/clawgate/clawgate/internal/markdown"
)

var htmlRenderer = sync.OnceValue(func() renderer.Renderer {
	return renderer.NewRenderer(renderer.WithNodeRenderers(markdown.InOrder(
		inertLinks{},
		html.NewRenderer(html.WithHardWraps()),
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.NewStrikethroughHTMLRenderer(),
		extension.NewTaskCheckBoxHTMLRenderer(),
	)...))
})

// Markdown is the one place where a person's or a model's text becomes markup. Tags stay text, a link leads
// only to the web or to mail, and an image is a link to itself, since fetching it could carry data away.
func Markdown(source string) template.HTML {
	document := markdown.Parse([]byte(source))
	out := bounded{room: 30*len(source) + 4096}
	if err := htmlRenderer().Render(&out, document.Source, document.Root); err != nil {
		return template.HTML(`<p class="verbatim">` + template.HTMLEscapeString(source) + `</p>`)
	}
	return template.HTML(out.buffer.String())
}

var errTooLong = errors.New("the markup is far longer than its source")

// bounded stops a long link definition that is used over and over.
type bounded struct {
	buffer bytes.Buffer
	room   int
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.buffer.Len()+len(data) > b.room {
		return 0, errTooLong
	}
	return b.buffer.Write(data)
}

type inertLinks struct{}

func (inertLinks) RegisterFuncs(to renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		to.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.Image:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.AutoLink:
		if target, label = string(n.URL(source)), string(n.Label(source)); n.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
	}
	if label == "" && !node.HasChildren() {
		label = target
	}
	opening, closing := "", ""
	if to, err := url.Parse(target); err == nil && (to.Scheme == "mailto" || to.Host != "" && slices.Contains([]string{"http", "https"}, to.Scheme)) {
		opening, closing = `<a href="`+template.HTMLEscapeString(target)+`" target="_blank" rel="noopener noreferrer">`, "</a>"
	}
	markup := closing
	if entering {
		markup = opening + template.HTMLEscapeString(label)
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}
