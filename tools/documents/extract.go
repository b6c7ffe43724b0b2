package documents

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/documents/excel"
	"github.com/clawgate/clawgate/tools/documents/pdf"
	"github.com/clawgate/clawgate/tools/documents/word"
)

// Extractor returns a function that gives all the text of the document which a path argument names, a
// page or a sheet at a time. For a file that is not named as a document, it gives nil, and one of
// over most characters is an error. cache is as for [Tools].
func Extractor(cache string, most int) func(ctx context.Context, env tools.Env, path string) ([]store.Passage, error) {
	w := newWorkshop(cache)
	w.limits.Text = most
	return func(ctx context.Context, env tools.Env, path string) (parts []store.Passage, _ error) {
		if !slices.Contains(strings.Fields(".pdf .docx .docm .doc .rtf .xlsx .xlsm .xls"), strings.ToLower(filepath.Ext(path))) {
			return nil, nil
		}
		result, err := w.read(ctx, env, tools.ReadPath(path), job{Task: taskExtract})
		if err == nil {
			err = json.Unmarshal([]byte(result.Text), &parts)
		}
		return parts, err
	}
}

// extract reports null for a file that turns out to be plain text.
func (j job) extract() (report string, err error) {
	defer func() { err = about(j.Input, err) }()
	found, err := identify(inputFile)
	if err != nil || found == formatText {
		return "null", err
	}
	parts := []store.Passage{}
	whole, err := j.eachPart(found, func(place, body string) { parts = append(parts, store.Passage{Place: place, Body: body}) })
	if err == nil && !whole {
		err = fmt.Errorf("has over %d characters; split it, and add each part", j.Limits.Text)
	}
	encoded, _ := json.Marshal(parts) // strings
	return string(encoded), err
}

func (j job) eachPart(found format, use func(place, body string)) (whole bool, _ error) {
	switch found.tool {
	case formatXlsx.tool:
		name, err := found.modern("xlsx")
		if err != nil {
			return false, err
		}
		return excel.ReadAll(name, j.Limits.Text, func(sheet, rows string) { use(fmt.Sprintf("sheet %q", sheet), rows) })
	case formatPDF.tool:
		document, err := pdf.Open(inputFile, filepath.Join(j.Cache, "pdfium"))
		if err != nil {
			return false, err
		}
		return j.eachPage(document, "page ", use)
	}
	text, err := wordText(found)
	if err != nil || text == "" {
		return true, err
	}
	return j.eachPage(word.Paginate(text), "about page ", use)
}

func (j job) eachPage(document paged, label string, use func(place, body string)) (whole bool, _ error) {
	room := j.Limits.Text
	for _, s := range spans(Selection{First: 1}.choose(document.Count()), batch) {
		pages, err := document.Text(s.first, s.last)
		if err != nil {
			return false, err
		}
		for i, page := range pages {
			if room -= utf8.RuneCountInString(page); room < 0 {
				return false, nil
			}
			use(fmt.Sprint(label, s.first+i), page)
		}
	}
	return true, nil
}
