package word

import (
	"strconv"
	"strings"
)

// longestLineage bounds a chain of styles, which a damaged file can make a loop.
const longestLineage = 20

// styles holds a document's styles by id.
type styles map[string]*node

// properties are what applies to a paragraph: its own, and then its styles', nearest first.
type properties struct {
	own    *node
	styles []*node
}

func (s styles) inherited(own *node) properties {
	p := properties{own: own}
	for style := s[val(own, "pStyle")]; style != nil && len(p.styles) < longestLineage; style = s[val(style, "basedOn")] {
		p.styles = append(p.styles, style)
	}
	return p
}

// get returns the nearest setting of a property, or nil.
func (p properties) get(name string, further ...string) *node {
	found := p.own.Child(name, further...)
	for i := 0; found == nil && i < len(p.styles); i++ {
		found = p.styles[i].Child("pPr").Child(name, further...)
	}
	return found
}

// headingLevel is 0 for body text. Ids of styles vary with Word's language, but the
// names of the built-in ones do not.
func (p properties) headingLevel() int {
	const bodyText = 9
	if outline := p.get("outlineLvl"); outline != nil {
		return (outline.Int("val", bodyText) + 1) % (bodyText + 1)
	}
	for _, style := range p.styles {
		name := strings.ToLower(val(style, "name"))
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
			return level
		} else if name == "title" {
			return 1
		}
	}
	return 0
}

// val returns the value of a property.
func val(parent *node, name string) string { return parent.Child(name).Attr("val") }

// on reports whether a property that is a switch is present and not turned off.
func on(property *node) bool {
	return property != nil && (property.Attr("val") == "" || property.Is("val"))
}
