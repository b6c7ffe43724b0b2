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

// saveVariables sets some variables in a private file, and keeps those that an earlier install or the
// operator has put there. It writes NAME="value", which systemd and sh read alike.
func saveVariables(path string, variables map[string]string) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var file strings.Builder
	// An entry ends with its line, unless that ends within double quotes.
	for _, entry := range regexp.MustCompile(`(?s)(\w+)="(?:[^"\\]|\\.)*"[^\n]*|(\w+)=[^\n]*|[^\n]+`).FindAllStringSubmatch(string(old), -1) {
		if _, replaced := variables[entry[1]+entry[2]]; !replaced {
			file.WriteString(entry[0] + "\n")
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&file, "%s=\"%s\"\n", name, escape.Replace(variables[name]))
	}
	if err := atomicfile.Write(path, []byte(file.String())); err != nil {
		return err
	}
	return os.Chmod(path, atomicfile.Private) // a file that is replaced keeps its mode
}
