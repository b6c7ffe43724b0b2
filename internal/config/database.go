package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/clawgate/clawgate/internal/strictjson"
	"github.com/clawgate/clawgate/store"
)

// Database says where the store is.
type Database struct {
	// URL names a PostgreSQL that several nodes may share. Without one, the store is SQLite in the data directory.
	URL string `json:"url,omitempty"`
}

func (d Database) validate() error {
	if d.URL == "" {
		return nil
	}
	if err := store.CheckURL(d.URL); err != nil {
		return fmt.Errorf("database.url: %w", err)
	}
	return nil
}

// DatabaseOf returns where a data directory's store is, whatever is wrong with its other settings.
// A URL whose variable is not set is returned as it is written, with the error.
func DatabaseOf(dir string) (Database, error) {
	data, err := os.ReadFile(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return Database{}, nil
	}
	if err != nil {
		return Database{}, err
	}
	var file struct {
		Database Database `json:"database"`
	}
	letters := bytes.ToLower(bytes.ReplaceAll(data, []byte{0}, nil)) // also of UTF-16
	if _, err := strictjson.DecodeKnown(data, &file); err != nil && bytes.Contains(letters, []byte(`"database"`)) {
		return Database{}, fmt.Errorf("%s: %w", Path(dir), err)
	}
	var x expander
	url := x.expand("database.url", file.Database.URL)
	if x.err != nil {
		return file.Database, x.err
	}
	return Database{url}, nil
}
