package web

import (
	"fmt"
	"html/template"
	"strings"
	"sync"
)

// outlines holds each icon's path, on a grid of 24.
var outlines = sync.OnceValue(func() map[string]string {
	list, _ := shellFiles.ReadFile("files/icons.txt") // embedded
	byName := map[string]string{}
	for line := range strings.Lines(string(list)) {
		name, outline, _ := strings.Cut(strings.TrimSpace(line), " ")
		byName[name] = outline
	}
	return byName
})

func icon(name string) (template.HTML, error) {
	outline, ok := outlines()[name]
	if !ok {
		return "", fmt.Errorf("there is no icon %q", name)
	}
	return template.HTML(`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="` + outline + `"/></svg>`), nil
}
