// Package markdown has goldmark parsers for the inline syntax in which people and
// models depart from CommonMark, so that a chat, a page and a document read it alike,
// and the parser of all that chats and pages show.
package markdown

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// InOrder ranks parsers or transformers as they are listed.
func InOrder(parsers ...any) []util.PrioritizedValue {
	values := make([]util.PrioritizedValue, len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i)
	}
	return values
}

// CheckBoxParser reads the box of a task, but not a link such as [x](https://x.com).
func CheckBoxParser() parser.InlineParser { return checkBoxParser{extension.NewTaskCheckBoxParser()} }

type checkBoxParser struct{ parser.InlineParser }

func (p checkBoxParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	const box = len("[x]")
	if line, _ := block.PeekLine(); len(line) > box && (line[box] == '(' || line[box] == '[') {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}
