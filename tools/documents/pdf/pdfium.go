package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/clawgate/clawgate/tools/documents/fault"
)

// unreadable stands for the text of a page that cannot be loaded, so that the others can be read.
const unreadable = "[This page is damaged and cannot be read.]"

type pdfiumDocument struct {
	engine   pdfium.Pdfium
	document references.FPDF_DOCUMENT
}

func openPDFium(name, cache string) (*pdfiumDocument, error) {
	engine, err := startInTurn(cache)
	if err != nil {
		return nil, fmt.Errorf("cannot be read, as PDFium did not start: %w", err)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	opened, err := engine.OpenDocument(&requests.OpenDocument{FileReader: f, FileReaderSize: size})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return nil, fault.ErrEncrypted
	} else if err != nil {
		return nil, fault.Damaged("its pages cannot be found")
	}
	return &pdfiumDocument{engine, opened.Document}, nil
}

// startInTurn has one process at a time start PDFium, so that only the first compiles it.
func startInTurn(cache string) (pdfium.Pdfium, error) {
	turn := flock.New(cache + ".lock")
	_ = turn.Lock() // on a disk without locks, each may compile
	defer turn.Close()
	engine, err := startPDFium(cache)
	if err != nil && os.RemoveAll(cache) == nil { // wazero refuses a damaged cache, and never mends it
		return startPDFium(cache)
	}
	return engine, err
}

func startPDFium(cache string) (pdfium.Pdfium, error) {
	compiled, err := wazero.NewCompilationCacheWithDir(cache)
	if err != nil {
		return nil, err
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4))
	pool, err := webassembly.Init(webassembly.Config{
		Context:  ctx,
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // nothing; the default is the whole disk
		RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(compiled).
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
		Stdout: io.Discard,
		Stderr: io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstanceWithContext(ctx)
}

func (d *pdfiumDocument) count() (int, error) {
	counted, err := d.engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: d.document})
	if err != nil {
		return 0, fault.Damaged(err)
	}
	return counted.PageCount, nil
}

func (d *pdfiumDocument) text(first, last int) (pages []string) {
	for number := first; number <= last; number++ {
		text, err := d.page(number)
		if err != nil {
			text = unreadable
		}
		pages = append(pages, text)
	}
	return pages
}

// page asks for all the text at once. GetPageText would make a call for each character.
func (d *pdfiumDocument) page(number int) (string, error) {
	loaded, err := d.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{
		Page: requests.Page{ByIndex: &requests.PageByIndex{Document: d.document, Index: number - 1}},
	})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = d.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	counted, err := d.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || counted.Count <= 0 {
		return "", err
	}
	got, err := d.engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: counted.Count})
	if err != nil {
		return "", err
	}
	return got.Text, nil
}
