package internal

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/clawgate/clawgate/"

// leaves import nothing of the project's, so anyone may import them.
var leaves = []string{
	"internal/text", "internal/secret", "internal/httpclient", "internal/locale", "internal/atomicfile", "internal/self", "internal/strictjson",
	"internal/markdown", "internal/process", "internal/await",
}

var layers = map[string]struct {
	mayImport []string
	because   string
}{
	"store":    {nil, "it is the bottom layer"},
	"tools":    {[]string{"store"}, "a tool returns its effects for the loop to commit"},
	"bus":      {[]string{"store"}, "the bus knows neither agents nor platforms"},
	"agent":    {[]string{"bus", "tools", "store"}, "the loop knows nothing of channels"},
	"channels": {[]string{"bus"}, "channels reach the agent and the store only through the bus"},
	"console":  {[]string{"agent", "bus", "tools", "store"}, "the console is handed its other services by the wiring"},
}

func TestImportsPointDown(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil || !strings.Contains(string(listing), module+"store ") {
		t.Fatalf("go list: %v", err)
	}
	top := func(path string) string { return strings.Split(path, "/")[0] }
	for line := range strings.Lines(string(listing)) {
		imports := strings.Fields(line)
		importer := strings.TrimPrefix(imports[0], module)
		layer, layered := layers[top(importer)]
		for _, path := range imports[1:] {
			ours, own := strings.CutPrefix(path, module)
			switch {
			case importer != "store" && importer != "internal/storetest" && (top(path) == "gorm.io" || top(path) == "modernc.org" || path == "database/sql"):
				t.Errorf("%s imports %s, but only store knows SQL", importer, path)
			case !own:
			case slices.Contains(leaves, importer):
				t.Errorf("%s imports %s, but everyone may import it", importer, ours)
			case layered && top(ours) != top(importer) && !slices.Contains(leaves, ours) && !slices.Contains(layer.mayImport, top(ours)):
				t.Errorf("%s imports %s, but %s", importer, ours, layer.because)
			}
		}
	}
}
