package strictjson

import (
	"encoding/json"
	"io"
)

// Write writes a value for people to read: indented, and with a URL's & left as it is.
func Write(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
