package web

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxArticleNodes is the size of the largest page in which an article is looked
// for, as the time that takes grows faster than the page.
const maxArticleNodes = 60_000

// pageText returns a page's content as Markdown under its title.
func pageText(page io.Reader, address *url.URL) (string, error) {
	// As no script runs, what a page shows without them is its content.
	document, err := html.ParseWithOptions(page, html.ParseOptionEnableScripting(false))
	if err != nil {
		return "", fmt.Errorf("the page is nested too deeply to read: %w", err)
	}
	var title, onward string
	var nodes int
	base := address
	for n := range document.Descendants() {
		switch nodes++; {
		case n.Namespace != "":
		case n.DataAtom == atom.Title && title == "":
			title = words(n)
		case n.DataAtom == atom.Base && base == address && attribute(n, "href") != "":
			if declared, err := address.Parse(strings.TrimSpace(attribute(n, "href"))); err == nil {
				base = declared
			}
		case n.DataAtom == atom.Meta && strings.EqualFold(attribute(n, "http-equiv"), "refresh"):
			_, link, _ := strings.Cut(attribute(n, "content"), "=")
			onward = follow(base, strings.Trim(link, ` '"`))
		}
	}
	var article *html.Node
	if nodes <= maxArticleNodes {
		article = articleIn(document)
	}
	body := content(document, article, base)
	if onward != "" {
		body = strings.TrimSpace(body + "\n\nThe page redirects to " + onward)
	}
	if body == "" {
		return "", errors.New("the page has no text; it may need JavaScript, which web_fetch does not run")
	}
	if title == "" || strings.HasPrefix(body+"\n", "# "+title+"\n") {
		return body, nil
	}
	return "# " + title + "\n\n" + body, nil
}

// articleIn returns a copy of the document's article, or nil.
func articleIn(document *html.Node) *html.Node {
	parser := readability.NewParser()
	parser.DisableJSONLD = true
	if !parser.CheckDocument(document) {
		return nil
	}
	article, _ := parser.ParseDocument(document, nil) // after an error it has no node
	return article.Node
}

// content returns the article alone only if it is most of the page. Of a list, a
// forum or a front page, readability picks one piece, so there the rest follows.
func content(document, article *html.Node, base *url.URL) string {
	if article == nil {
		return markdown(document, base)
	}
	first := markdown(article, base)
	if 2*prose(article) >= prose(document) {
		return first
	}
	shown := map[string]bool{}
	for block := range strings.SplitSeq(first, "\n\n") {
		shown[block] = true
	}
	rest := slices.DeleteFunc(strings.Split(markdown(document, base), "\n\n"), func(block string) bool { return shown[block] })
	return strings.Join(append([]string{first, "[The rest of the page:]"}, rest...), "\n\n")
}

// prose counts the bytes of text, without spaces, in all but what is marked as surroundings.
func prose(n *html.Node) (size int) {
	if n.Type == html.TextNode {
		for word := range strings.FieldsSeq(n.Data) {
			size += len(word)
		}
	} else if !slices.Contains([]atom.Atom{atom.Nav, atom.Header, atom.Footer, atom.Aside}, n.DataAtom) && !unseen(n) {
		for child := range n.ChildNodes() {
			size += prose(child)
		}
	}
	return size
}

// unseen reports whether a reader of the page would not see the element.
func unseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Select, atom.Noembed, atom.Noframes:
		return true
	case atom.Html, atom.Body: // often hidden until a script has run
		return false
	}
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "hidden" && a.Val != "until-found" || a.Key == "style" && strings.Contains(strings.ReplaceAll(a.Val, " ", ""), "display:none")
	})
}

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// rawText returns the text below a node, with its spaces and line breaks.
func rawText(n *html.Node) string {
	var all strings.Builder
	for below := range n.Descendants() {
		if below.Type == html.TextNode {
			all.WriteString(below.Data)
		} else if below.DataAtom == atom.Br {
			all.WriteByte('\n')
		}
	}
	return all.String()
}

func words(n *html.Node) string { return oneLine(rawText(n)) }

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
