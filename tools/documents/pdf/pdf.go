// Package pdf gives the text of a PDF's pages, in the order in which it was set.
//
// Poppler's pdftotext does that where it is installed. PDFium, which is built in
// as WebAssembly, does it elsewhere, and wherever poppler has trouble. Errors
// continue a sentence that starts with the file's name.
package pdf

import (
	"errors"
	"strings"
)

// errUnsure says that poppler is absent, or that its text may be incomplete.
var errUnsure = errors.New("poppler cannot be relied on")

// A Document is an open PDF. It is made for a short-lived process, and holds its
// memory until that ends.
type Document struct {
	name, cache string
	pages       int
	pdfium      *pdfiumDocument // nil while poppler serves
}

// Open opens a file. PDFium's machine code is kept in the folder cache.
func Open(name, cache string) (d *Document, err error) {
	d = &Document{name: name, cache: cache}
	if d.pages, err = popplerCount(name); errors.Is(err, errUnsure) {
		if d.pdfium, err = openPDFium(name, cache); err == nil {
			d.pages, err = d.pdfium.count()
		}
	}
	return d, err
}

// Count returns the number of pages.
func (d *Document) Count() int { return d.pages }

// Text returns the text of pages first to last, counted from 1. That of a scan is empty.
func (d *Document) Text(first, last int) (pages []string, err error) {
	if d.pdfium == nil {
		if pages, err = popplerText(d.name, first, last); errors.Is(err, errUnsure) {
			d.pdfium, err = openPDFium(d.name, d.cache)
		}
	}
	if d.pdfium != nil {
		pages = d.pdfium.text(first, last)
	}
	// PDFium marks a hyphen at a line's end with U+0002 or U+FFFE, and drops the break.
	// The hyphen stays, since only a dictionary could tell "well-known" from "docu-ment".
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "-\n", "\ufffe", "-\n",
		"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl")
	for i, page := range pages {
		pages[i] = strings.TrimSpace(tidy.Replace(page))
	}
	return pages, err
}
