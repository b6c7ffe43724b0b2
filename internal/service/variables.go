package service

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/internal/atomicfile"
)

const variablesName = "service.env"

// An entry is a line of the file of variables, or several if it has line breaks within double quotes.
type entry struct{ text, name, value string }

func readEntries(path string) (entries []entry, _ error) {
	written, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
	for _, found := range regexp.MustCompile(`(?s)(\w+)=(?:"((?:[^"\\]|\\.)*)"[^\n]*|([^\n]*))|[^\n]+`).FindAllStringSubmatch(string(written), -1) {
		entries = append(entries, entry{found[0], found[1], unescape.Replace(found[2]) + found[3]})
	}
	return entries, err
}

// Adopt gives this process those of an installed service's variables that it lacks.
func Adopt(m Manager, dataDir string) error {
	entries, err := readEntries(m.variables(dataDir))
	for _, e := range entries {
		if e.name != "" && os.Getenv(e.name) == "" {
			err = errors.Join(err, os.Setenv(e.name, e.value))
		}
	}
	return err
}

// saveVariables sets some variables in a private file, and keeps those that an earlier install or the
// operator has put there. It writes NAME="value", which systemd and sh read alike.
func saveVariables(path string, variables map[string]string) error {
	old, err := readEntries(path)
	if err != nil {
		return err
	}
	var file strings.Builder
	for _, e := range old {
		if value, set := variables[e.name]; !set || value == e.value { // in its own spelling
			file.WriteString(e.text + "\n")
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !slices.ContainsFunc(old, func(e entry) bool { return e.name == name && e.value == variables[name] }) {
			fmt.Fprintf(&file, "%s=\"%s\"\n", name, escape.Replace(variables[name]))
		}
	}
	if err := atomicfile.Write(path, []byte(file.String())); err != nil {
		return err
	}
	return os.Chmod(path, atomicfile.Private) // a file that is replaced keeps its mode
}
