package word

import (
	"slices"
	"strconv"
	"strings"
)

// levels is how many a list has.
const levels = 9

// lists works out the numbers of paragraphs, which a file does not store.
type lists struct {
	styles      styles
	instances   map[string]*node
	definitions map[string]*node
	// Instances of one definition count on from each other, unless they say where to start.
	counters map[*node]*counters
	started  map[instanceLevel]bool
}

// counters holds the last number at each level, or nil where a level starts afresh.
type counters [levels]*int

type instanceLevel struct {
	instance *node
	level    int
}

func newLists(numbering *node, s styles) *lists {
	return &lists{
		styles: s, instances: index(numbering, "num", "numId"), definitions: index(numbering, "abstractNum", "abstractNumId"),
		counters: map[*node]*counters{}, started: map[instanceLevel]bool{},
	}
}

// next counts a paragraph, and returns its number or bullet, and its level.
func (l *lists) next(p properties) (label string, level int) {
	instance := l.instances[p.get("numPr", "numId").Attr("val")]
	definition := l.definitionOf(instance)
	if level = p.get("numPr", "ilvl").Int("val", levelOfStyle(definition, p)); definition == nil || level < 0 || level >= levels {
		return "", 0
	}
	describe := func(level int) *node {
		if own := atLevel(instance, "lvlOverride", level).Child("lvl"); own != nil {
			return own
		}
		return atLevel(definition, "lvl", level)
	}
	if l.counters[definition] == nil {
		l.counters[definition] = new(counters)
	}
	c := l.counters[definition]
	for i := range level + 1 {
		start := describe(i).Child("start").Int("val", 0)
		override := atLevel(instance, "lvlOverride", i).Child("startOverride")
		restart := i == level && override != nil && !l.started[instanceLevel{instance, i}]
		if c[i] == nil || restart {
			c[i] = new(override.Int("val", start))
		} else if i == level {
			*c[i]++
		}
	}
	l.started[instanceLevel{instance, level}] = true
	for i := level + 1; i < levels; i++ {
		if level < describe(i).Child("lvlRestart").Int("val", i) {
			c[i] = nil
		}
	}
	if val(describe(level), "numFmt") == "bullet" {
		return "-", level
	}
	label = val(describe(level), "lvlText")
	for i := range level + 1 {
		format := val(describe(i), "numFmt")
		if on(describe(level).Child("isLgl")) {
			format = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(*c[i], format))
	}
	return strings.TrimSpace(label), level
}

// definitionOf follows a definition that stands for a numbering style's.
func (l *lists) definitionOf(instance *node) *node {
	definition := l.definitions[val(instance, "abstractNumId")]
	if style := l.styles[val(definition, "numStyleLink")]; style != nil {
		instance = l.instances[style.Child("pPr", "numPr", "numId").Attr("val")]
		return l.definitions[val(instance, "abstractNumId")]
	}
	return definition
}

// levelOfStyle returns the level that claims the paragraph's style, or the first.
func levelOfStyle(definition *node, p properties) int {
	for level := range definition.All("lvl") {
		if slices.ContainsFunc(p.styles, func(style *node) bool { return style.Attr("styleId") == val(level, "pStyle") }) {
			return level.Int("ilvl", 0)
		}
	}
	return 0
}

func atLevel(parent *node, name string, level int) *node {
	for child := range parent.All(name) {
		if child.Int("ilvl", -1) == level {
			return child
		}
	}
	return nil
}
