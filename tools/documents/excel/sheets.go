package excel

import (
	"strings"
	"unicode/utf8"
)

// ReadAll hands the rows of each visible sheet to use, as [Read] shows them,
// and reports whether they all fitted in so many characters.
func ReadAll(name string, room int, use func(sheet, rows string)) (whole bool, _ error) {
	book, err := openWorkbook(name)
	if err != nil {
		return false, err
	}
	defer book.Close()
	for _, s := range book.sheets {
		if s.hidden || !s.hasCells {
			continue
		}
		shown, err := Read(name, s.name, 1, room)
		summary, table, _ := strings.Cut(shown, "\nrow\t")
		if err != nil || strings.Contains(summary, "; continue with first_row=") {
			return false, err
		}
		_, rows, _ := strings.Cut(table, "\n")
		use(s.name, rows)
		room -= utf8.RuneCountInString(rows)
	}
	return true, nil
}
