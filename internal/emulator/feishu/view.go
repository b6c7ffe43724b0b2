package feishu

import (
	"encoding/json"
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/clawgate/clawgate/internal/emulator/platform"
)

const (
	maxElements = 200
	maxTables   = 5
)

var (
	commonMark = sync.OnceValue(func() goldmark.Markdown {
		return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough))
	})
	mentionTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<at\s[^>]*>`) })
	textMarkup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?[bius]>|\*\*|\[([^\]]*)\]\([^)]*\)`) })
)

// A view is content as a client would show it.
type view struct {
	platform.Message
	text             strings.Builder
	pings            []string
	elements, tables int
	refusal          *refusal
}

func (v *view) showText(s string) {
	if s == "" {
		v.refusal = blame(230001, "text is empty")
	}
	v.pings = mentionTag().FindAllString(s, -1)
	v.text.WriteString(strings.ReplaceAll(textMarkup().ReplaceAllString(s, "$1"), "\u200b", ""))
}

func (v *view) showPost(content string) {
	var locales map[string]struct {
		Content [][]struct{ Tag, Text, Href string }
	}
	if json.Unmarshal([]byte(content), &locales) != nil || len(locales["zh_cn"].Content) == 0 {
		v.refusal = blame(230001, "the post has no zh_cn content")
	}
	for _, paragraph := range locales["zh_cn"].Content {
		for _, n := range paragraph {
			switch {
			case n.Tag == "at":
				v.pings = append(v.pings, "an at node")
			case n.Tag == "md" && len(paragraph) == 1:
				v.showMarkdown(n.Text)
				continue
			case n.Tag == "code_block" && len(paragraph) == 1:
				v.Code = append(v.Code, n.Text)
			case n.Text == "" || n.Tag != "text" && (n.Tag != "a" || n.Href == ""):
				v.refusal = blame(230001, "the post has a wrong %q node", n.Tag)
			}
			v.text.WriteString(n.Text)
		}
		v.text.WriteByte('\n')
	}
}

type cardJSON struct {
	Schema string
	Config struct {
		Shared    bool `json:"update_multi"`
		Streaming bool `json:"streaming_mode"`
	}
	Body struct{ Elements []element }
}

type element struct {
	Tag, Content      string
	ID                string `json:"element_id"`
	Text              struct{ Tag, Content string }
	Elements, Columns []element
	Behaviors         []struct {
		Type  string
		Value json.RawMessage
	}
}

func parseCard(content string) (c cardJSON, ok bool) {
	err := json.Unmarshal([]byte(content), &c)
	return c, err == nil && c.Schema == "2.0"
}

func shared(content string) bool {
	c, _ := parseCard(content)
	return c.Config.Shared
}

func (v *view) refuseCard(detail int, why string) {
	v.refusal = blame(230099, "Failed to create card content, ext=ErrCode: %d; ErrMsg: %s", detail, why)
}

func (v *view) showCard(content string) {
	c, ok := parseCard(content)
	if !ok {
		v.refuseCard(200621, "not a card of schema 2.0")
	}
	if v.showElements(c.Body.Elements); v.elements > maxElements || v.tables > maxTables {
		v.refuseCard(11310, "too many elements or tables")
	}
}

func (v *view) showElements(elements []element) {
	for _, e := range elements {
		v.elements++
		switch {
		case len(e.ID) > 20:
			v.refuseCard(300301, "element_id is too long")
		case e.Tag == "markdown":
			v.showMarkdown(e.Content)
		case e.Tag == "column_set":
			v.showElements(e.Columns)
		case e.Tag == "column":
			v.showElements(e.Elements)
		case e.Tag == "button" && e.Text.Tag == "plain_text" && len(e.Behaviors) == 1 && e.Behaviors[0].Type == "callback" && strings.HasPrefix(string(e.Behaviors[0].Value), "{"):
			v.Buttons = append(v.Buttons, platform.Button{Label: e.Text.Content, Data: string(e.Behaviors[0].Value)})
		default:
			v.refuseCard(200861, "unsupported or malformed element "+e.Tag)
		}
	}
}

// showMarkdown reads CommonMark. Tags are swallowed, as a client does with those that it knows.
func (v *view) showMarkdown(markdown string) {
	source := []byte(markdown)
	tag := func(raw []byte) { v.pings = append(v.pings, mentionTag().FindAllString(string(raw), -1)...) }
	_ = ast.Walk(commonMark().Parser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		if n.Type() == ast.TypeBlock && n.PreviousSibling() != nil {
			if v.text.WriteByte('\n'); n.HasBlankPreviousLines() {
				v.text.WriteByte('\n')
			}
		}
		switch n := n.(type) {
		case *ast.Text:
			if shown := n.Value(source); n.IsRaw() {
				v.text.Write(shown)
			} else {
				v.text.WriteString(strings.ReplaceAll(html.UnescapeString(string(util.UnescapePunctuations(shown))), "\u00a0", " "))
			}
			if n.SoftLineBreak() || n.HardLineBreak() {
				v.text.WriteByte('\n')
			}
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			code := strings.TrimSuffix(string(n.Lines().Value(source)), "\n")
			v.Code = append(v.Code, code)
			v.text.WriteString(code)
		case *ast.RawHTML:
			tag(n.Segments.Value(source))
		case *ast.HTMLBlock:
			tag(n.Lines().Value(source))
		case *ast.Image:
			if !strings.HasPrefix(string(n.Destination), "img_") {
				v.refuseCard(200570, "card contains invalid image keys")
			}
		case *extast.Table:
			v.tables++
		}
		return ast.WalkContinue, nil
	})
	v.text.WriteByte('\n')
}
