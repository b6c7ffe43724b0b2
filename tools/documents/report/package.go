package report

import (
	"archive/zip"
	_ "embed"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"
)

// The namespaces of the parts.
const (
	wordSpace     = `xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"`
	relationKinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
)

// Lengths are in twentieths of a point.
const (
	pageWidth, pageHeight, margin = 11906, 16838, 1440 // A4
	textWidth                     = pageWidth - 2*margin
	indentStep                    = 420
	listLevels                    = 9 // all that Word has
)

var (
	//go:embed parts/types.xml
	contentTypes string
	//go:embed parts/styles.xml
	styles string
)

// pack writes the archive. Its parts have a fixed date, so equal Markdown gives equal bytes.
func (d *document) pack(w io.Writer) error {
	related := relation("styles", "styles", "styles.xml") + relation("numbering", "numbering", "numbering.xml") +
		relation("settings", "settings", "settings.xml") + d.links.String()
	archive, epoch := zip.NewWriter(w), time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, part := range [][2]string{
		{"[Content_Types].xml", contentTypes},
		{"_rels/.rels", relations(relation("main", "officeDocument", "word/document.xml"))},
		{"word/document.xml", fmt.Sprintf(`<w:document %s xmlns:r="%s"><w:body>%s<w:sectPr><w:pgSz w:w="%d" w:h="%d"/>`+
			`<w:pgMar w:top="%[6]d" w:right="%[6]d" w:bottom="%[6]d" w:left="%[6]d" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr></w:body></w:document>`,
			wordSpace, relationKinds, d.body.String(), pageWidth, pageHeight, margin)},
		{"word/_rels/document.xml.rels", relations(related)},
		{"word/styles.xml", styles},
		{"word/numbering.xml", numbering(d.lists)},
		// Without this, Word opens the file in its compatibility mode.
		{"word/settings.xml", `<w:settings ` + wordSpace + `><w:compat><w:compatSetting w:name="compatibilityMode" ` +
			`w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat></w:settings>`},
	} {
		content, err := archive.CreateHeader(&zip.FileHeader{Name: part[0], Method: zip.Deflate, Modified: epoch})
		if err != nil {
			return err
		}
		if _, err := io.WriteString(content, xml.Header+part[1]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func relations(all string) string {
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + all + `</Relationships>`
}

// relation takes a target that is already escaped.
func relation(id, kind, target string) string {
	mode := "Internal"
	if kind == "hyperlink" {
		mode = "External"
	}
	return fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s" TargetMode="%s"/>`, id, relationKinds, kind, target, mode)
}

// A list is one of a document's, each of which counts by itself.
type list struct {
	ordered      bool
	level, start int
}

// numbering defines the lists. The id of each is its index plus one.
func numbering(lists []list) string {
	var b strings.Builder
	b.WriteString(`<w:numbering ` + wordSpace + `>`)
	for definition, format := range []string{"bullet", "decimal"} {
		fmt.Fprintf(&b, `<w:abstractNum w:abstractNumId="%d"><w:multiLevelType w:val="multilevel"/>`, definition)
		for level := range listLevels {
			label := []string{"•", "◦", "▪"}[level%3]
			if format == "decimal" {
				label = fmt.Sprintf("%%%d.", level+1)
			}
			fmt.Fprintf(&b, `<w:lvl w:ilvl="%d"><w:start w:val="1"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/><w:lvlJc w:val="left"/>`+
				`<w:pPr><w:ind w:left="%d" w:hanging="%d"/></w:pPr></w:lvl>`, level, format, label, (level+1)*indentStep, indentStep)
		}
		b.WriteString(`</w:abstractNum>`)
	}
	for i, l := range lists {
		if l.ordered {
			fmt.Fprintf(&b, `<w:num w:numId="%d"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="%d"><w:startOverride w:val="%d"/></w:lvlOverride></w:num>`,
				i+1, l.level, l.start)
		} else {
			fmt.Fprintf(&b, `<w:num w:numId="%d"><w:abstractNumId w:val="0"/></w:num>`, i+1)
		}
	}
	return b.String() + `</w:numbering>`
}
