package skills

import (
	"reflect"
	"strings"
	"testing"
)

// A skill that is taken has a name that is safe as a folder's, and is the same once Windows has saved it.
func FuzzSkillFile(f *testing.F) {
	f.Add("---\nname: tea\ndescription: >\n  Brews: tea.\nallowed-tools: [grep, read_file]\n---\n# Tea\n")
	f.Add("---\ndescription: Sorts: files\nmode: runner\nparallelism: 2\ncompletion:\n  checks:\n    - file_exists: a.txt\n---\n## Tools\n- grep\n")
	f.Fuzz(func(t *testing.T, content string) {
		s, err := Parse([]byte(content), "folder")
		if err != nil {
			return
		}
		if s.Name == "" || strings.ContainsAny(s.Name, "./\\ \n\x00") || s.Description == "" || !strings.HasSuffix(s.Text, s.Body) {
			t.Fatalf("it gave %+v", s)
		}
		again, err := Parse([]byte("\uFEFF"+strings.ReplaceAll(s.Text, "\n", "\r\n")), "folder")
		if err != nil || !reflect.DeepEqual(again, s) {
			t.Fatalf("%+v becomes %+v, %v", s, again, err)
		}
	})
}
