package documents

import (
	"archive/zip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestFilesAreKnownByTheirContent(t *testing.T) {
	b := newBench(t)
	b.Write("new.xls", b.content("libreoffice.xlsx"))
	b.cells(args{"path": "new.xls"}, sales...)
	b.Write("new.doc", b.content("libreoffice.docx"))
	b.shows("read_word", args{"path": "new.doc"}, contract)
	for content, want := range map[string]string{
		"":                                     "export.xls is empty",
		"<html><table><tr><td>1":               "is really text, such as CSV, HTML or XML; use read_file",
		"\xff\xfea\x00\t\x00b\x00":             "use read_file",
		"\x89PNG\r\n\x1a\n\x00":                "is not a PDF, Word",
		b.content("pdflatex.pdf"):              "is really a PDF; use read_pdf",
		b.content("libreoffice.doc"):           "is really an old Word file (.doc); use read_word",
		b.content("libreoffice.xlsx")[:5000]:   "export.xls is damaged",
		b.content("libreoffice.xls")[:600]:     "export.xls is damaged (it is cut short",
		b.content("python-docx.docx") + "\r\n": "is really a Word file; use read_word",
	} {
		b.Write("export.xls", content)
		b.Fails("read_excel", args{"path": "export.xls"}, want)
	}
	b.Fails("read_word", args{"path": "."}, "is a folder")
	b.Fails("read_word", args{"path": "none.docx"}, "does not exist")
}

func TestEncryptedOfficeFilesAreNamedSo(t *testing.T) {
	b := newBench(t)
	check(t, excelize.NewFile().SaveAs(b.Path("locked.xlsx"), excelize.Options{Password: "tea"}))
	b.Fails("read_excel", args{"path": "locked.xlsx"}, "locked.xlsx is encrypted")
	doc := []byte(b.content("libreoffice.doc"))
	doc[strings.Index(string(doc), "\xec\xa5")+11] |= 1
	b.Write("locked.doc", string(doc))
	b.Fails("read_word", args{"path": "locked.doc"}, "locked.doc is encrypted")
}

func TestOversizedFilesAndBombsAreRefused(t *testing.T) {
	b := newBench(t)
	b.Write("huge.pdf", "%PDF-")
	check(t, os.Truncate(b.Path("huge.pdf"), maxFile+1))
	b.Fails("read_pdf", args{"path": "huge.pdf"}, "over the limit of 100 MB")

	b.Fails("read_word", b.withBody(strings.Repeat(" ", 33<<20), ""), "archive bomb")
	b.Fails("read_word", b.withBody(strings.Repeat("<p>", 600)+strings.Repeat("</p>", 600), ""), "nests deeper than the limit")

	parts := map[string]string{}
	for i := range 10_001 {
		parts[fmt.Sprint(i, "/")] = ""
	}
	b.repack("openpyxl.xlsx", "many.xlsx", parts)
	b.Fails("read_excel", args{"path": "many.xlsx"}, "parts, over the limit of 10000")

	// An archive that misstates the size of its main part.
	for size, want := range map[uint64]string{1 << 40: "more than the limit of 512 MB", 10: "is damaged"} {
		source, err := zip.OpenReader(b.Path("libreoffice.docx"))
		check(t, err)
		var packed strings.Builder
		archive := zip.NewWriter(&packed)
		for _, f := range source.File {
			if f.Name == "word/document.xml" {
				f.UncompressedSize64 = size
			}
			check(t, archive.Copy(f))
		}
		check(t, archive.Close())
		check(t, source.Close())
		b.Write("false.docx", packed.String())
		b.Fails("read_word", args{"path": "false.docx"}, want)
	}
}

func TestWorkerStopsAtItsMemoryLimit(t *testing.T) {
	b := newBench(t)
	b.limits.Memory = 48 << 20
	b.Fails("read_word", b.withBody(strings.Repeat("<p/>", 2<<20), ""), "made.docx needs more memory than the limit of 48 MB")
	b.Text("read_word", args{"path": "libreoffice.docx"})
}
