package documents

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/documents/converter"
	"github.com/clawgate/clawgate/tools/documents/excel"
	"github.com/clawgate/clawgate/tools/documents/pdf"
	"github.com/clawgate/clawgate/tools/documents/word"
	"github.com/clawgate/clawgate/tools/files"
)

type pageArgs struct {
	Path tools.ReadPath `json:"path" alias:"file_path,file,filename"`
	Selection
}

type sheetArgs struct {
	Path     tools.ReadPath `json:"path" alias:"file_path,file,filename"`
	Sheet    string         `json:"sheet,omitempty" jsonschema:"name or zero-based index" alias:"sheet_name"`
	FirstRow int            `json:"first_row,omitempty" jsonschema:"start here, default 1" alias:"start_row"`
}

func (a *sheetArgs) Normalize() error {
	if a.FirstRow < 0 {
		return errors.New("first_row cannot be negative")
	}
	a.FirstRow = max(a.FirstRow, 1)
	return nil
}

func (w *workshop) readPDF(ctx context.Context, env tools.Env, a pageArgs) (tools.Result, error) {
	return w.read(ctx, env, a.Path, job{Task: taskReadPDF, Pages: a.Selection})
}

func (w *workshop) readWord(ctx context.Context, env tools.Env, a pageArgs) (tools.Result, error) {
	return w.read(ctx, env, a.Path, job{Task: taskReadWord, Pages: a.Selection})
}

func (w *workshop) readExcel(ctx context.Context, env tools.Env, a sheetArgs) (tools.Result, error) {
	return w.read(ctx, env, a.Path, job{Task: taskReadExcel, Sheet: a.Sheet, FirstRow: a.FirstRow})
}

func (w *workshop) read(ctx context.Context, env tools.Env, path tools.ReadPath, j job) (tools.Result, error) {
	j.Input = files.Display(env, string(path))
	return w.run(ctx, env, order{job: j, input: string(path)})
}

func (j job) readPDF() (report string, err error) {
	defer func() { err = about(j.Input, err) }()
	if _, err := expect(inputFile, "read_pdf"); err != nil {
		return "", err
	}
	document, err := pdf.Open(inputFile, filepath.Join(j.Cache, "pdfium"))
	if err != nil {
		return "", err
	}
	return j.readPages(document, "")
}

func (j job) readWord() (report string, err error) {
	defer func() { err = about(j.Input, err) }()
	found, err := expect(inputFile, "read_word")
	if err != nil {
		return "", err
	}
	text, err := wordText(found)
	if err != nil {
		return "", err
	}
	if text == "" {
		return j.Input + " has no text.", nil
	}
	return j.readPages(word.Paginate(text), fmt.Sprintf(", estimated at about %d characters each", word.PageSize))
}

func wordText(found format) (string, error) {
	name, err := found.modern("docx")
	if err == nil {
		return word.Read(name)
	}
	if found != formatDoc || !errors.Is(err, converter.ErrMissing) {
		return "", err
	}
	// Not catdoc, which can leave out whole tables.
	text, _, antiwordErr := converter.Run("antiword", "-m", "UTF-8.txt", "-w", "0", inputFile)
	if errors.Is(antiwordErr, converter.ErrMissing) {
		return "", fmt.Errorf("%w or antiword", err)
	} else if antiwordErr != nil { // it also refuses some sound files, such as very short ones
		return "", fmt.Errorf("%w, as antiword cannot read it", err)
	}
	return antiwordCaveat + text, nil
}

const antiwordCaveat = "[Read without LibreOffice: page headers, comments and some list numbers are missing, and tracked changes are not marked.]\n"

func (j job) readExcel() (report string, err error) {
	defer func() { err = about(j.Input, err) }()
	found, err := expect(inputFile, "read_excel")
	if err != nil {
		return "", err
	}
	name, err := found.modern("xlsx")
	if err != nil {
		return "", err
	}
	return excel.Read(name, j.Sheet, j.FirstRow, j.Limits.Text)
}
