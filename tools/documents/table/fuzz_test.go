package table_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/clawgate/clawgate/tools/documents/table"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

// A file that passes the check can be written whole: it has the rows and columns that it was measured to have, and numbers that a sheet takes.
func FuzzCheckedTableKeepsItsWord(f *testing.F) {
	f.Add([]byte("Prices\n\nzip;name;price;day\r\n01234;\"a; b\";1.234,5;01.03.2026\n10001;茶;-12%;2026-03-02 10:00\n"))
	f.Add([]byte("a\tb\n$1,200.50\t1e5\n"))
	f.Add([]byte(`[{"a": 1e3, "b": {"c": [null]}}, {"b": true, "d": "2026-03-01T10:00:00Z"}]`))
	f.Add([]byte("[\"a\", \"b\"]\n[1, 12345678901234567890]\n"))
	name := filepath.Join(f.TempDir(), "source")
	f.Fuzz(func(t *testing.T, content []byte) {
		tooltest.Check(t, os.WriteFile(name, content, 0o600))
		checked, err := table.Open(name, nil)
		if err != nil {
			return
		}
		count := 0
		tooltest.Check(t, checked.Each(func(_ int, row []table.Cell) error {
			if count++; len(row) > len(checked.Widths) {
				t.Errorf("%v is wider than %v", row, checked.Widths)
			}
			for _, cell := range row {
				if n, _ := cell.Value.(float64); math.IsNaN(n) || math.IsInf(n, 0) {
					t.Errorf("a cell is %v", n)
				}
			}
			return nil
		}))
		if count != checked.Count || checked.Header >= count {
			t.Errorf("%+v has %d rows", checked, count)
		}
	})
}
