package word

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// inline returns the text within a paragraph or a part of one. It marks what
// changes the meaning, such as a tracked deletion, but not bold or italics.
func (r *reader) inline(parent *node) string {
	var b strings.Builder
	for child := range parent.All("") {
		b.WriteString(r.element(child))
	}
	return b.String()
}

func (r *reader) element(n *node) string {
	switch n.Name {
	case "t", "delText":
		return n.Text
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		return symbol(n)
	case "r":
		return r.run(n)
	case "ins", "moveTo":
		return wrap("[inserted: ", r.inline(n), "]")
	case "del", "moveFrom":
		return wrap("[deleted: ", r.inline(n), "]")
	case "hyperlink":
		text, target := r.inline(n), r.links[n.Attr("id")].Target
		if target == "" || target == text {
			return text
		}
		return wrap("[", text, "]("+target+")")
	case "footnoteReference", "endnoteReference", "commentReference":
		return noteMark(strings.TrimSuffix(n.Name, "Reference"), n.Attr("id"))
	case "AlternateContent": // the same content twice, for new and old readers
		return cmp.Or(r.inline(n.Child("Choice")), r.inline(n.Child("Fallback")))
	case "drawing", "pict", "object":
		return r.drawing(n)
	case "txbxContent":
		return wrap(" [text box: ", r.line(n), "] ")
	case "ruby":
		return r.inline(n.Child("rubyBase")) + wrap("(", r.inline(n.Child("rt")), ")")
	case "checkBox":
		if on(cmp.Or(n.Child("checked"), n.Child("default"))) {
			return "☒"
		}
		return "☐"
	case "f", "sSup", "sSub", "sSubSup", "rad", "d", "nary":
		return r.equation(n)
	}
	if strings.HasSuffix(n.Name, "Pr") { // properties, which have tab stops and marks of their own
		return ""
	}
	return r.inline(n)
}

func wrap(before, text, after string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return before + text + after
}

func (r *reader) run(n *node) string {
	text, format := r.inline(n), n.Child("rPr")
	switch {
	case on(format.Child("vanish")):
		return wrap("[hidden: ", text, "]")
	case on(format.Child("strike")), on(format.Child("dstrike")):
		return wrap("~~", text, "~~")
	case val(format, "vertAlign") == "superscript" && n.Child("t") != nil: // 10² is not 102
		return wrap("^", text, "^")
	}
	return text
}

// drawing returns the text in a drawing, or else says that there is one.
func (r *reader) drawing(n *node) string {
	if text := r.inline(n); text != "" {
		return text
	}
	about := cmp.Or(n.Child("inline", "docPr"), n.Child("anchor", "docPr"))
	return "[picture or object" + wrap(": ", about.Attr("descr"), "") + "]"
}

// symbol returns a character of a symbol font. Forms use Wingdings for their boxes.
func symbol(n *node) string {
	code, err := strconv.ParseUint(n.Attr("char"), 16, 16)
	switch sign := n.Attr("font") + " " + strconv.FormatUint(code&0xff, 16); {
	case sign == "Wingdings fe", sign == "Wingdings fd", sign == "Wingdings 2 52", sign == "Wingdings 2 54":
		return "☒"
	case sign == "Wingdings a8", sign == "Wingdings 6f", sign == "Wingdings 2 a3":
		return "☐"
	case sign == "Wingdings fc":
		return "✓"
	case err != nil, code >= 0xE000 && code <= 0xF8FF, strings.HasPrefix(sign, "Wingdings"):
		return "[symbol]"
	}
	return string(rune(code))
}

// equation writes a part of one on a line, as a calculator takes it.
func (r *reader) equation(n *node) string {
	term := func(name string) string {
		text := r.inline(n.Child(name))
		if utf8.RuneCountInString(text) > 1 {
			return "(" + text + ")"
		}
		return text
	}
	sign := func(name, usual string) string {
		if given := n.Child(n.Name+"Pr", name); given != nil {
			return given.Attr("val")
		}
		return usual
	}
	scripts := wrap("_", term("sub"), "") + wrap("^", term("sup"), "")
	switch n.Name {
	case "f":
		return term("num") + "/" + term("den")
	case "rad":
		return term("deg") + "√" + term("e")
	case "nary":
		return sign("chr", "∫") + scripts + " " + term("e")
	case "d":
		var items []string
		for item := range n.All("e") {
			items = append(items, r.inline(item))
		}
		return sign("begChr", "(") + strings.Join(items, sign("sepChr", "|")) + sign("endChr", ")")
	}
	return term("e") + scripts
}
