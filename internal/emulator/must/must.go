// Package must is for what an emulator can fail at only through a mistake in its test.
package must

import "encoding/json"

// JSON encodes a value, and panics if it cannot.
func JSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
