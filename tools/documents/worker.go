package documents

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"

	"github.com/clawgate/clawgate/internal/self"
)

// Role is that of a worker, which does one job in its working directory. The job
// comes on standard input, and the report goes to standard output.
var Role = self.Role{Name: "documents", Main: work}

type task int

const (
	taskReadPDF task = iota
	taskReadWord
	taskReadExcel
	taskWriteExcel
	taskWriteWord
	taskExtract
)

// A job is all that a worker is told.
type job struct {
	Task          task
	Input, Output string // what the model calls the files
	Limits        limits
	Cache         string

	Pages    Selection
	Sheet    string
	FirstRow int
	Columns  []string
	Encoding string
}

func work([]string) error {
	var j job
	if err := gob.NewDecoder(os.Stdin).Decode(&j); err != nil {
		return fmt.Errorf("read the job: %w", err)
	}
	if err := leadGroup(); err != nil {
		return err
	}
	go followGateway()
	do := [...]func() (string, error){
		taskReadPDF: j.readPDF, taskReadWord: j.readWord, taskReadExcel: j.readExcel,
		taskWriteExcel: j.writeExcel, taskWriteWord: j.writeWord, taskExtract: j.extract,
	}[j.Task]
	tooMuch := fmt.Errorf("%s needs more memory than the limit of %d MB; ask for it in parts", j.Input, j.Limits.Memory>>20)
	return self.Within(j.Limits.Memory, tooMuch, func() error { // it covers PDFium, whose memory is a Go slice
		report, err := do()
		if err == nil {
			_, err = os.Stdout.WriteString(report)
		}
		return err
	})
}

// followGateway ends the worker and its converters once the gateway is gone,
// however that came about: only the gateway holds the other end of standard input.
func followGateway() {
	_, _ = io.Copy(io.Discard, os.Stdin)
	if dir, err := os.Getwd(); err == nil {
		_ = os.RemoveAll(dir) // a later job removes what is left
	}
	endGroup()
}

// about completes an error that continues a sentence about a file.
func about(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w", name, err)
}
