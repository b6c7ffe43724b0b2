package office

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawgate/clawgate/tools/documents/fault"
)

const maxDepth = 500 // of elements

// Scan calls visit with each token of a part, which it may not keep. It fails
// unless the part is well-formed from start to end.
func (p *Package) Scan(part string, visit func(xml.Token)) error {
	content, err := p.Open(part)
	if err != nil {
		return err
	}
	defer content.Close()
	// A part is UTF-8, or UTF-16 with a byte order mark, whatever it declares.
	decoder := xml.NewDecoder(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for depth, rooted := 0, false; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && rooted {
			return nil
		} else if err != nil {
			return fault.Damaged(fmt.Errorf("%s: %w", part, err))
		}
		switch token.(type) {
		case xml.StartElement:
			if depth, rooted = depth+1, true; depth > maxDepth {
				return fmt.Errorf("nests deeper than the limit of %d levels", maxDepth)
			}
		case xml.EndElement:
			depth--
		}
		visit(token)
	}
}

// A Node is an element. Names go without their namespaces, in which the strict
// and transitional formats differ. A nil Node has no attributes and no children.
type Node struct {
	Name     string
	Attrs    []xml.Attr
	Children []*Node
	Text     string
}

// Tree returns the root element of a part, or nil for an empty name.
func (p *Package) Tree(part string) (*Node, error) {
	if part == "" {
		return nil, nil
	}
	open := []*Node{{}}
	var text []byte
	err := p.Scan(part, func(token xml.Token) {
		last := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &Node{Name: token.Name.Local, Attrs: token.Attr}
			last.Children, open, text = append(last.Children, child), append(open, child), text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			last.Text, open, text = string(text), open[:len(open)-1], text[:0]
		}
	})
	if err != nil {
		return nil, err
	}
	return open[0].Children[0], nil
}

// Child follows the first children of the given names.
func (n *Node) Child(name string, further ...string) *Node {
	for child := range n.All(name) {
		if len(further) > 0 {
			return child.Child(further[0], further[1:]...)
		}
		return child
	}
	return nil
}

// All yields the children of a name, or all of them for an empty name.
func (n *Node) All(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for _, child := range n.Children {
			if (name == "" || child.Name == name) && !yield(child) {
				return
			}
		}
	}
}

// Attr returns an attribute's value, or "".
func (n *Node) Attr(name string) string {
	if n == nil {
		return ""
	}
	for _, attr := range n.Attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// Int returns an attribute's value as a number, or else otherwise.
func (n *Node) Int(name string, otherwise int) int {
	if value, err := strconv.Atoi(n.Attr(name)); err == nil {
		return value
	}
	return otherwise
}

// Is reports whether an attribute says true.
func (n *Node) Is(name string) bool {
	value := n.Attr(name)
	return value == "1" || value == "true" || value == "on"
}

// Storable spells out the control characters that XML cannot hold, as in [U+001B].
func Storable(s string) string {
	barred := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF }
	if !strings.ContainsFunc(s, barred) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if barred(r) {
			fmt.Fprintf(&b, "[U+%04X]", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
