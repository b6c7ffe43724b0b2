package documents

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// engines holds the programs that each way of reading a PDF needs.
var engines = map[string][]string{"pdfium": nil, "poppler": {"pdfinfo", "pdftotext"}}

// pdfOf returns a PDF whose pages have some content streams, in which the font F is Helvetica.
func pdfOf(pages ...string) string {
	return pdfWithFont("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>", pages...)
}

func pdfWithFont(font string, pages ...string) string {
	objects, kids := []string{"<</Type/Catalog/Pages 2 0 R>>", "", font}, ""
	for _, page := range pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		page = "BT /F 10 Tf 12 TL 40 800 Td " + page + " ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(page), page))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	var body, offsets strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n",
		&body, len(objects)+1, &offsets, body.Len())
}

// underRaceDetector reports whether compiling PDFium would take minutes.
func underRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestBothEnginesReadPDFsAlike(t *testing.T) {
	for name, programs := range engines {
		t.Run(name, func(t *testing.T) {
			if underRaceDetector() {
				t.Skip("PDFium takes minutes to compile under the race detector")
			}
			b := newBench(t)
			b.only(programs...)
			b.Gives("read_pdf", args{"path": "pdflatex.pdf"}, `pdflatex.pdf has 3 pages. No text on 1 page; scans and pictures are not read.

[Page 1]
The first column says that efficient firms file their
figures on time, which counterrevolutionaries charac-
teristically misunderstand.
The second column follows it.
Tea Spring Autumn
Green 12 30
Black 7 45

[Page 2]
[No text: the page is blank, or a scan or picture.]

[Page 3]
The last page.`)
			b.has(b.Text("read_pdf", args{"path": "libreoffice.pdf"}), "茶叶采购合同\n", "甲方向乙方采购茶叶。", "\n绿茶 龙井 12\n", "Working days.")
			b.Fails("read_pdf", args{"path": "locked.pdf"}, "locked.pdf is encrypted")
			b.Write("cut.pdf", b.content("pdflatex.pdf")[:3000])
			b.Fails("read_pdf", args{"path": "cut.pdf"}, "cut.pdf is damaged")

			// Poppler needs its optional data for a Chinese font that is not embedded, and PDFium does not.
			b.Write("font.pdf", pdfWithFont(`<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[
				<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>
				/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6/FontBBox[0 -200 1000 900]>>>>]>>`, "<4E2D6587> Tj"))
			b.shows("read_pdf", args{"path": "font.pdf"}, "中文")
		})
	}
}

func TestPopplerSparesTheCompilation(t *testing.T) {
	b := newBench(t)
	b.only(engines["poppler"]...)
	b.cache = t.TempDir()
	b.Text("read_pdf", args{"path": "libreoffice.pdf"})
	if _, err := os.Stat(filepath.Join(b.cache, "pdfium")); err == nil {
		t.Error("PDFium was started")
	}
}

func TestPagesAreChosenAndContinued(t *testing.T) {
	b := newBench(t)
	if underRaceDetector() {
		b.needs(engines["poppler"]...)
	}
	var pages []string
	for i := range 9 {
		pages = append(pages, fmt.Sprintf("(text %d) Tj", i+1))
	}
	b.Write("nine.pdf", pdfOf(pages...))
	b.Gives("read_pdf", args{"path": "nine.pdf", "front_pages": 2, "tail_pages": 1},
		"nine.pdf has 9 pages. Shown: 1-2, 9.\n\n[Page 1]\ntext 1\n\n[Page 2]\ntext 2\n\n[Page 9]\ntext 9")
	b.Fails("read_pdf", args{"path": "nine.pdf", "first_page": 10}, "nine.pdf has no page 10, only 9 pages")
	if _, err := b.Registry.Prepare("read_pdf", `{"path": "nine.pdf", "tail_pages": -1}`, b.Scope); err == nil {
		t.Error("a negative count was accepted")
	}
	b.limits.Text = 40
	b.Gives("read_pdf", args{"path": "nine.pdf", "first_page": 4},
		"nine.pdf has 9 pages. Shown: 4-5. No more fit in one result; continue with first_page=6.\n\n[Page 4]\ntext 4\n\n[Page 5]\ntext 5")
}

func TestSelectionHasBothEndsInOrderWithoutRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := rapid.IntRange(0, 12)
		s := Selection{Front: small.Draw(t, "front"), Random: small.Draw(t, "random"), Tail: small.Draw(t, "tail"), First: 1}
		total := rapid.IntRange(0, 40).Draw(t, "total")
		pages, want := s.choose(total), min(s.Front+s.Random+s.Tail, total)
		if want == 0 {
			want = total
		}
		if !slices.IsSorted(pages) || len(slices.Compact(slices.Clone(pages))) != len(pages) || len(pages) != want {
			t.Fatalf("chose %v", pages)
		}
		for page := 1; page <= total; page++ {
			if (page <= s.Front || page > total-s.Tail) && !slices.Contains(pages, page) {
				t.Fatalf("%v lacks %d", pages, page)
			}
		}
	})
}
