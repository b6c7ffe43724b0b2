// Package documents has the tools that read PDF, Word and Excel files, and write
// the last two.
//
// The gateway parses none of them. Each call is a job for a short-lived copy of
// the program, which is limited in time and memory and is given copies of the
// call's files, never their paths. So no file can take the gateway down, and
// whatever memory a job needs is returned when it ends.
package documents

import (
	"embed"
	"os"
	"runtime"
	"time"

	"github.com/clawgate/clawgate/tools"
)

const (
	maxFile   = 100 << 20 // bytes
	maxTime   = 2 * time.Minute
	maxMemory = 1 << 30 // bytes
	// maxText is the characters of one result, less room for what is said at its top.
	maxText = tools.MaxWhole - 50_000
)

//go:embed *.md
var descriptions embed.FS

// Tools returns the document tools. They keep their working files in cache, a
// private folder that is made when first needed and may be deleted between calls.
func Tools(cache string) []*tools.Tool { return newWorkshop(cache).tools() }

func newWorkshop(cache string) *workshop {
	return &workshop{
		cache:    cache,
		programs: os.Getenv("PATH"),
		slots:    make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), 4)),
		limits:   limits{Time: maxTime, Memory: maxMemory, Text: maxText},
	}
}

func (w *workshop) tools() []*tools.Tool {
	return []*tools.Tool{
		tools.New(describe("read_pdf"), pageArgs{}, w.readPDF),
		tools.New(describe("read_word"), pageArgs{}, w.readWord),
		tools.New(describe("read_excel"), sheetArgs{}, w.readExcel),
		tools.New(describe("write_excel"), tableArgs{}, w.writeExcel),
		tools.New(describe("write_word"), reportArgs{}, w.writeWord),
	}
}

func describe(name string) tools.Tool {
	description, err := descriptions.ReadFile(name + ".md")
	if err != nil {
		panic(err)
	}
	return tools.Tool{Name: name, Description: string(description), Reach: tools.Local, Replayable: true}
}
