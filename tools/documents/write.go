package documents

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/documents/excel"
	"github.com/clawgate/clawgate/tools/documents/report"
	"github.com/clawgate/clawgate/tools/documents/table"
	"github.com/clawgate/clawgate/tools/files"
)

type tableArgs struct {
	Path    tools.WritePath `json:"path" alias:"file_path,file,filename"`
	Rows    rows            `json:"rows,omitempty" alias:"data" verbatim:"yes"`
	Source  tools.ReadPath  `json:"source,omitempty" jsonschema:"a JSONL, JSON or CSV file, in place of rows" default:"none"`
	Columns []string        `json:"columns,omitempty" jsonschema:"the header, or the keys to take, in order" alias:"headers,header"`
	Sheet   string          `json:"sheet,omitempty" alias:"sheet_name"`
	// Encoding is the source's. The model learns of it from a file that is not UTF-8.
	Encoding string `json:"encoding,omitempty" offer:"no"`
}

func (a *tableArgs) Normalize() error {
	if (a.Rows == "") == (a.Source == "") {
		return errors.New("give either rows or source")
	}
	return needExtension(a.Path, ".xlsx")
}

// rows is a JSON array, which then takes the same way as a source file.
type rows string

func (*rows) Schema() *jsonschema.Schema {
	cell := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}}}
	return &jsonschema.Schema{
		Type: "array", Items: &jsonschema.Schema{Type: "array", Items: cell},
		Description: "arrays of cells, the header first unless columns is given; or objects",
	}
}

func (r *rows) Set(value any) error {
	if _, ok := tools.Unquoted(value).([]any); !ok {
		return errors.New("must be an array of rows")
	}
	*r = rows(value.(string)) // as the field is verbatim
	return nil
}

type reportArgs struct {
	Path     tools.WritePath `json:"path" alias:"file_path,file,filename"`
	Markdown string          `json:"markdown,omitempty" alias:"content,text"`
	Source   tools.ReadPath  `json:"source,omitempty" jsonschema:"a Markdown file, in place of markdown" default:"none"`
	Encoding string          `json:"encoding,omitempty" offer:"no"` // as in tableArgs
}

func (a *reportArgs) Normalize() error {
	if (a.Markdown == "") == (a.Source == "") {
		return errors.New("give either markdown or source")
	}
	return needExtension(a.Path, ".docx")
}

// needExtension refuses a name under which Office would not open the file.
func needExtension(path tools.WritePath, extension string) error {
	if !strings.EqualFold(filepath.Ext(string(path)), extension) {
		return fmt.Errorf("path must end in %s", extension)
	}
	return nil
}

func (w *workshop) writeExcel(ctx context.Context, env tools.Env, a tableArgs) (tools.Result, error) {
	o := order{job: job{Task: taskWriteExcel, Input: "rows", Sheet: a.Sheet, Columns: a.Columns}, inline: string(a.Rows)}
	if info, err := env.Stat(string(a.Path)); err == nil && info.Size() > 0 {
		o.previous = string(a.Path)
	}
	return w.write(ctx, env, o, a.Path, a.Source, a.Encoding)
}

func (w *workshop) writeWord(ctx context.Context, env tools.Env, a reportArgs) (tools.Result, error) {
	o := order{job: job{Task: taskWriteWord, Input: "markdown"}, inline: a.Markdown}
	return w.write(ctx, env, o, a.Path, a.Source, a.Encoding)
}

func (w *workshop) write(ctx context.Context, env tools.Env, o order, path tools.WritePath, source tools.ReadPath, encoding string) (tools.Result, error) {
	o.output, o.Output = string(path), files.Display(env, string(path))
	if source != "" {
		o.input, o.Input, o.Encoding = string(source), files.Display(env, string(source)), encoding
	}
	return w.run(ctx, env, o)
}

// copyText copies the input to w as UTF-8.
func (j job) copyText(w io.Writer) error {
	if found, err := identify(inputFile); err == nil && found != formatText && found != formatPDF {
		return fmt.Errorf("%s is %s, but source must be text; %s reads it", j.Input, found.name, found.tool)
	}
	input, err := os.Open(inputFile)
	if err != nil {
		return err
	}
	defer input.Close()
	return files.CopyText(w, input, j.Encoding, j.Input)
}

func (j job) writeExcel() (string, error) {
	const decodedFile = "decoded"
	if err := create(decodedFile, j.copyText); err != nil {
		return "", err
	}
	rows, err := table.Open(decodedFile, j.Columns)
	if err != nil {
		return "", about(j.Input, err)
	}
	previous := ""
	if _, err := os.Stat(previousFile); err == nil {
		if found, _ := identify(previousFile); found != formatXlsx {
			return "", fmt.Errorf("%s exists, but not as a workbook whose sheets could be kept; choose another path", j.Output)
		}
		previous = previousFile
	}
	var written excel.Written
	err = create(outputFile, func(w io.Writer) (err error) {
		written, err = excel.Write(w, previous, j.Sheet, rows)
		return err
	})
	summary := fmt.Sprintf("Wrote %s of %s, with the header, to sheet %q of %s.",
		count(rows.Count, "row"), count(len(rows.Widths), "column"), written.Sheet, j.Output)
	return strings.Join(append(append([]string{summary}, written.Remarks...), rows.Remarks...), " "), about(j.Output, err)
}

func (j job) writeWord() (string, error) {
	var markdown strings.Builder
	if err := j.copyText(&markdown); err != nil {
		return "", err
	}
	if strings.TrimSpace(markdown.String()) == "" {
		return "", fmt.Errorf("%s is empty", j.Input)
	}
	var remarks []string
	err := create(outputFile, func(w io.Writer) (err error) {
		remarks, err = report.Write(w, markdown.String())
		return err
	})
	return strings.Join(append([]string{"Wrote " + j.Output + "."}, remarks...), " "), about(j.Input, err)
}
