package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

// What is taken means what it does to the json package. What is refused is placed on a line of the file, and its value is not quoted.
func FuzzDecode(f *testing.F) {
	type inner struct {
		N    *int     `json:"n"`
		List []string `json:"list"`
	}
	type outer struct {
		Text  string           `json:"text"`
		Named map[string]inner `json:"named"`
		Items []inner          `json:"items"`
	}
	f.Add([]byte("{\n\"Text\": \"a\",\n\"named\": {\"b\": {\"n\": 1}, \"c\": null},\n\"items\": [{\"list\": [\"d\"]}]}"))
	f.Add([]byte("{\"text\": 1,\n\"text\": \"a\", // b\n}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var got, want outer
		err := Decode(data, &got)
		if mistake, ok := errors.AsType[*Error](err); ok && (mistake.Line < 1 || mistake.Line > 1+bytes.Count(data, []byte("\n"))) {
			t.Fatalf("there is no such line: %v", err)
		}
		if err == nil && bytes.HasPrefix(data, []byte("{")) && (json.Unmarshal(data, &want) != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		secret, _ := json.Marshal("s3cret" + string(data))
		if err := Decode([]byte(`{"items": [{"n": `+string(secret)+`}]}`), &got); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Fatalf("text in place of a number gives %v", err)
		}
	})
}
