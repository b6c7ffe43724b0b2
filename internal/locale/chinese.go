package locale

import (
	"embed"
	"encoding/json"
	"sync"
)

// Each file maps the English phrases of one part of the gateway to their translations.
//
//go:embed chinese/*.json
var chineseFiles embed.FS

var chinese = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	files, _ := chineseFiles.ReadDir("chinese") // embedded
	for _, file := range files {
		data, _ := chineseFiles.ReadFile("chinese/" + file.Name())
		if err := json.Unmarshal(data, &all); err != nil {
			panic(file.Name() + ": " + err.Error())
		}
	}
	return all
})
