package word

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// Whatever its parts hold, a document gives valid text in proportion to its size, and its pages lose none of that.
func FuzzDocument(f *testing.F) {
	f.Add(`<p><pPr><pStyle val="h"/></pPr><r><rPr><b/></rPr><t>Tea</t><tab/><br/></r><ins><r><t>new</t></r></ins></p>`+
		`<p><pPr><numPr><ilvl val="1"/><numId val="1"/></numPr></pPr><hyperlink anchor="a"><r><t>item</t></r></hyperlink></p>`,
		`<style styleId="h"><name val="heading 1"/><basedOn val="h"/><pPr><outlineLvl val="0"/></pPr></style>`,
		`<abstractNum abstractNumId="0"><lvl ilvl="1"><start val="4"/><numFmt val="upperRoman"/><lvlText val="%1.%2)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>`)
	f.Add(`<tbl><tr><trPr><gridBefore val="1"/></trPr><tc><tcPr><gridSpan val="2"/><vMerge/></tcPr><p><r><t>a|b</t></r></p></tc></tr></tbl>`+
		`<p><pPr><numPr><numId val="1"/></numPr></pPr><r><t>b</t></r></p>`, ``,
		`<abstractNum abstractNumId="0"><lvl ilvl="0"><start val="27"/><numFmt val="lowerLetter"/><lvlText val="%1"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num>`)
	name := filepath.Join(f.TempDir(), "a.docx")
	f.Fuzz(func(t *testing.T, body, styles, numbering string) {
		text, err := Read(save(t, name, body, styles, numbering))
		if err != nil {
			return
		}
		if !utf8.ValidString(text) || len(text) > 1000+100*len(body+styles+numbering) {
			t.Fatalf("it gave %d bytes: %.300q", len(text), text)
		}
		if paged := strings.Join(Paginate(text), ""); strings.Join(strings.Fields(paged), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("%q is paged as %q", text, paged)
		}
	})
}

func save(t *testing.T, name, body, styles, numbering string) string {
	const space = ` xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main">`
	relation := func(kind, target string) string {
		return `<Relationship Id="` + kind + `" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/>`
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for part, content := range map[string]string{
		"_rels/.rels":                  "<Relationships>" + relation("officeDocument", "word/document.xml") + "</Relationships>",
		"word/_rels/document.xml.rels": "<Relationships>" + relation("styles", "styles.xml") + relation("numbering", "numbering.xml") + "</Relationships>",
		"word/document.xml":            "<document" + space + "<body>" + body + "</body></document>",
		"word/styles.xml":              "<styles" + space + styles + "</styles>",
		"word/numbering.xml":           "<numbering" + space + numbering + "</numbering>",
	} {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: part}) // in memory
		_, _ = io.WriteString(w, content)
	}
	if err := errors.Join(archive.Close(), os.WriteFile(name, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return name
}
