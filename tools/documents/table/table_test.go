package table_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawgate/clawgate/tools/documents/table"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m) }

// read returns a table's rows with their strings quoted and its header starred, and
// then its remarks; or else its error.
func read(t *testing.T, content string, columns ...string) string {
	name := filepath.Join(t.TempDir(), "source")
	tooltest.Check(t, os.WriteFile(name, []byte(content), 0o600))
	rows, err := table.Open(name, columns)
	if err != nil {
		return err.Error()
	}
	var lines []string
	tooltest.Check(t, rows.Each(func(i int, cells []table.Cell) error {
		var shown []string
		for _, cell := range cells {
			switch value := cell.Value.(type) {
			case string:
				shown = append(shown, "'"+value+"'")
			case time.Time:
				shown = append(shown, value.Format("2Jan2006"))
			case nil:
				shown = append(shown, "_")
			default:
				shown = append(shown, fmt.Sprint(value))
			}
		}
		if lines = append(lines, strings.Join(shown, " ")); i == rows.Header {
			lines[i] = "*" + lines[i]
		}
		return nil
	}))
	return strings.Join(append(lines, rows.Remarks...), "; ")
}

func TestEverySpellingGivesTheSameTable(t *testing.T) {
	const want = "*'zip' 'name' 'price' 'day'; '01234' 'a, b' 1234.5 1Mar2026; '10001' '茶' -0.25 2Mar2026"
	const clean = "zip,name,price,day\n01234,\"a, b\",1234.5,2026-03-01\n10001,茶,-0.25,2026-03-02\n"
	const first, second = `{"zip": "01234", "name": "a, b", "price": 1234.5, "day": "2026-03-01"}`,
		`{"price":-0.25,"zip":"10001","name":"\u8336","day":"2026-03-02"}`
	for name, content := range map[string]string{
		"CSV":            clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"empty rows":     strings.ReplaceAll(clean, "\n", ",\n\n,,,,\n"),
		"thousands":      strings.Replace(clean, "1234.5", `"1,234.50"`, 1),
		"exponent":       strings.Replace(clean, "-0.25", "-2.5e-01", 1),
		"minus sign":     strings.Replace(clean, "-0.25", "−0.25", 1),
		"percent":        strings.Replace(clean, "-0.25", "-25%", 1),
		"tabs":           "zip\tname\tprice\tday\n01234\ta, b\t1234.5\t2026-03-01\n10001\t茶\t-0.25\t2026-03-02",
		"decimal commas": "zip;name;price;day\n01234;a, b;1.234,5;2026-03-01\n10001;茶;-0,25;2026-03-02",
		"declared":       "sep=:\nzip:name:price:day\n01234:a, b:1\u00a0234,5:2026-03-01\n10001:茶:-0,25:2026-03-02",
		"JSONL":          first + "\r\n\r\n" + second,
		"array":          "[\n" + first + ",\n" + second + "\n]\n",
		"wrapped":        `{"data": [` + first + "," + second + "]}",
		"arrays":         `[["zip","name","price","day"],["01234","a, b",1234.5,"2026-03-01"],["10001","茶",-0.25,"2026-03-02"]]`,
	} {
		if got := read(t, content); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTablesAndTheirFaults(t *testing.T) {
	for _, c := range []struct{ content, columns, want string }{
		{"Sales, 2026\na,b,c,d\n1,2,3,4", "", "'Sales' 2026; *'a' 'b' 'c' 'd'; 1 2 3 4"},
		{"Sales\na,b,c\n1,2,3", "C a", `'Sales'; *'c' 'a'; 3 1; Left out, as columns does not name them: ["b"].`},
		{",v\n0,1", "", "*_ 'v'; 0 1"},
		{"1,2\n3,4", "a b", "*'a' 'b'; 1 2; 3 4"},
		{"a,b\n1,2", "a x", `has no column "x", only ["a" "b"]`},
		{"name\nSmith, J\nLee\nWu", "", "'name'; *'Smith' 'J'; 'Lee'; 'Wu'"},
		{"[id],n\n13800138000,12E3\n5,+7", "", "*'[id]' 'n'; '13800138000' '12E3'; '5' '+7'"},
		{"a,b\n5\" disk,01/02/2026", "", `*'a' 'b'; '5" disk' '01/02/2026'`},
		{"a,b\n\"open,1\nx,2", "", "is not valid CSV: record on line 2"},
		{"a;b\nx;1,234", "", `*'a' 'b'; 'x' '1,234'; The source's column 2 stays text, as "1,234" could have`},
		{"Q1\n1\n(2.5)\n3\n4-", "", `*'Q1'; 1; '(2.5)'; 3; '4-'; Among the numbers of the source's column 1, cells such as "(2.5)" stay text (2 in all)`},
		{"a;b\n0,5;1,234", "", "*'a' 'b'; 0.5 1.234"},
		{`{"a": 1234567890123456, "b": {"c": [1, "]"]}, "d": null, "e": true}`, "", `*'a' 'b' 'd' 'e'; '1234567890123456' '{"c":[1,"]"]}' _ true`},
		{`{"a": 1} {"b": 2}`, "b x", `*'b' 'x'; _ _; 2 _; Empty, as no row has those keys: ["x"].; Left out`},
		{`{"n": 1, "rows": [[1]]}`, "", `*1; The rows are those under "rows"`},
		{`[{"a": 1}]`, "x", `has no column "x"`},
		{`[{"a": 1}, [2]]`, "", "mixes objects with other rows"},
		{"{\"a\": 1}\n{\"a\": 2}\n{\"a\": NaN}", "", "is not valid JSON from line 3 on"},
		{"[\n{\"a\": 1},\n{\"a\": 2},\n]", "", "is not valid JSON from line 4 on"},
		{"{\"a\": 1}\n{\"a\": 2}\n]{\"a\": 3}", "", "is not valid JSON"},
		{"[1]]", "", "is not valid JSON"},
		{"// rows\n[[1]]", "", "starts with a code fence or a comment"},
		{"[]", "", "has no cells"},
		{"[]", "a", "*'a'"},
		{"a\n" + strings.Repeat("🍵", 16_384), "", "has more than a cell's 32767 characters in row 2, column 1"},
		{strings.Repeat("a,", 16_385), "", "is larger than a sheet"},
	} {
		if got := read(t, c.content, strings.Fields(c.columns)...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%.60q with %q:\ngot  %.200s\nwant %s", c.content, c.columns, got, c.want)
		}
	}
}

func TestKeysAndStringsSurviveAnyPunctuation(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune(`{}[]:,"\ a茶`)), 1, 6, -1)
		key, value := text.Draw(r, "key"), text.Draw(r, "value")
		row, _ := json.MarshalIndent(map[string]string{key: value}, "", " ")
		if got := read(t, string(bytes.Repeat(row, 2))); got != fmt.Sprintf("*'%s'; '%s'; '%[2]s'", key, value) {
			r.Fatalf("%s gave %s", row, got)
		}
	})
}
