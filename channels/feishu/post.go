package feishu

import (
	"slices"
	"strings"

	"github.com/clawgate/clawgate/channels/markup"
)

// postForm writes t as rich text, in whose nodes nothing is markup. Inline code and quotes show as plain text.
func postForm(t markup.Text) form {
	edges := []int{0, len(t.Plain)}
	for _, s := range t.Spans {
		edges = append(edges, s.Start, s.End)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	var paragraphs [][]object
	afterBlock := true
	for i := range len(edges) - 1 {
		n := postNode(t, edges[i], edges[i+1])
		block := n["tag"] == "code_block"
		if block || afterBlock { // a code block is a paragraph of its own
			paragraphs = append(paragraphs, nil)
		}
		last := &paragraphs[len(paragraphs)-1]
		*last, afterBlock = append(*last, n), block
	}
	return form{"post", encode(object{"zh_cn": object{"content": paragraphs}})}
}

// postNode returns a stretch of t in which no span starts or ends.
func postNode(t markup.Text, from, to int) object {
	n := object{"tag": "text", "text": t.Plain[from:to]}
	var styles []string
	for _, s := range t.Spans {
		if s.Start > from || s.End < to {
			continue
		}
		switch s.Style {
		case markup.Pre:
			return object{"tag": "code_block", "text": n["text"]}
		case markup.Link:
			n["tag"], n["href"] = "a", s.Detail
		case markup.Bold:
			styles = append(styles, "bold")
		case markup.Italic:
			styles = append(styles, "italic")
		case markup.Strike:
			styles = append(styles, "lineThrough")
		}
	}
	if styles != nil {
		n["style"] = styles
	}
	return n
}

// textForm is the last resort. The targets of links follow the text.
func textForm(t markup.Text) form {
	lines := []string{t.Plain}
	for _, s := range t.Spans {
		if s.Style == markup.Link && t.Plain[s.Start:s.End] != s.Detail {
			lines = append(lines, s.Detail)
		}
	}
	return form{"text", encode(object{"text": inert(strings.Join(lines, "\n"))})}
}

// inert breaks up tags, links and styles with a zero-width space, for places that have them but no escape.
func inert(s string) string {
	for _, pair := range [][2]string{{"<", "<\u200b"}, {"](", "]\u200b("}, {"**", "*\u200b*\u200b"}, {"~~", "~\u200b~\u200b"}} {
		s = strings.ReplaceAll(s, pair[0], pair[1])
	}
	return s
}
