//go:build unix

package documents

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock/syscall"
)

func TestLibreOfficeReadsOldWordFiles(t *testing.T) {
	b := newBench(t)
	b.needs("soffice")
	b.has(b.Text("read_word", args{"path": "libreoffice.doc"}), "# 茶叶采购合同\n\n第一条 甲方", "[deleted: 30][inserted: 45]", "| ↑ | 毛峰 | 7 |")
}

func TestLibreOfficeReadsOldWorkbooks(t *testing.T) {
	b := newBench(t)
	b.needs("soffice")
	b.cells(args{"path": "libreoffice.xls"}, sales...)
}

func TestLibreOfficeReadsRTFAndIncludesNoOtherFile(t *testing.T) {
	b := newBench(t)
	b.needs("soffice")
	b.Write("other.txt", "from another file")
	b.Write("really-rtf.doc", `{\rtf1\ansi \u33590? first {\field{\*\fldinst INCLUDETEXT "`+b.Path("other.txt")+`"}{\fldrslt saved}}\par}`)
	b.shows("read_word", args{"path": "really-rtf.doc"}, "茶 first saved")
}

func TestAntiwordStandsInForLibreOffice(t *testing.T) {
	b := newBench(t)
	b.only("antiword")
	b.has(b.Text("read_word", args{"path": "libreoffice.doc"}), "tracked changes are not marked", "甲方向乙方采购茶叶。", "|毛峰")
}

func TestMissingConverterIsNamed(t *testing.T) {
	b := newBench(t)
	if _, err := os.Stat("/Applications/LibreOffice.app"); err == nil {
		t.Skip("LibreOffice is installed outside PATH, and cannot be hidden")
	}
	b.only()
	b.Fails("read_excel", args{"path": "libreoffice.xls"}, "ask for it as .xlsx, or have the operator install LibreOffice")
	b.Fails("read_word", args{"path": "libreoffice.doc"}, "install LibreOffice or antiword")
}

// standIn makes a script the only converter, in the place of the named one.
func (b bench) standIn(program, script string) {
	b.programs = filepath.Join(b.t.TempDir(), "bin")
	check(b.t, os.Mkdir(b.programs, 0o700))
	check(b.t, os.WriteFile(filepath.Join(b.programs, program), []byte("#!/bin/sh\n"+script), 0o700))
}

func TestConverterSeesNothingOfTheGateway(t *testing.T) {
	b := newBench(t)
	b.standIn("antiword", fmt.Sprintf("env | cut -d= -f1 | grep -v -x -E 'PWD|SHLVL|_' | sort | xargs; cat %q || echo refused", b.Path("paper.tex")))
	text := b.Text("read_word", args{"path": "libreoffice.doc"})
	b.has(text, "\nHOME LC_ALL PATH TEMP TMPDIR\n")
	if version, _ := syscall.LandlockGetABIVersion(); runtime.GOOS == "linux" && version >= 2 {
		b.has(text, "\nrefused")
	}
}

func TestFailingConverterGivesAReason(t *testing.T) {
	b := newBench(t)
	b.standIn("soffice", "echo Error: source file could not be loaded >&2")
	b.Fails("read_excel", args{"path": "libreoffice.xls"}, "is damaged (LibreOffice could not open it: Error: source file could not be loaded)")
	xls := []byte(b.content("libreoffice.xls"))
	copy(xls[strings.Index(string(xls), "\x09\x08\x10\x00")+20:], "\x2f\x00")
	b.Write("locked.xls", string(xls))
	b.Fails("read_excel", args{"path": "locked.xls"}, "locked.xls is encrypted")
}

func TestSlowJobIsEndedAndLeavesNothing(t *testing.T) {
	b := newBench(t)
	b.cache, b.limits.Time = t.TempDir(), 300*time.Millisecond
	abandoned := filepath.Join(b.cache, "jobs", "old")
	check(t, os.MkdirAll(abandoned, 0o700))
	check(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-time.Hour)))
	b.standIn("soffice", "sleep 600")
	b.Fails("read_excel", args{"path": "libreoffice.xls"}, "libreoffice.xls takes longer than the limit of 300ms")
	if left, err := os.ReadDir(filepath.Join(b.cache, "jobs")); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestJobWaitsForAFreeSlot(t *testing.T) {
	b := newBench(t)
	for range cap(b.slots) {
		b.slots <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	b.has(b.Prepare("read_word", args{"path": "libreoffice.docx"}).Run(ctx).Text, "ran out of time")
	<-b.slots
	b.Text("read_word", args{"path": "libreoffice.docx"})
}
