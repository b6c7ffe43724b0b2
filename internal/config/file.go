package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/strictjson"
)

// Read returns a data directory's file as it is written, with variables not
// expanded. A missing file holds no settings.
func Read(dir string) (Config, error) {
	data, err := os.ReadFile(Path(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	if err != nil {
		return Config{}, err
	}
	c, err := parse(data)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", Path(dir), err)
	}
	return c, nil
}

func parse(data []byte) (c Config, _ error) {
	err := strictjson.Decode(data, &c)
	if errors.Is(err, strictjson.ErrEmpty) { // more likely cut short than meant
		return c, fmt.Errorf("%w: restore it, or delete it to start afresh", err)
	}
	if err == nil && len(c.MCPServers)+len(c.Servers) > 0 {
		err = checkMCP(data)
	}
	return c, err
}

// Write replaces a data directory's file, whole or not at all. Only its owner can read it.
func Write(dir string, c Config) error {
	var file bytes.Buffer
	if err := strictjson.Write(&file, c); err != nil {
		return err
	}
	return atomicfile.Write(Path(dir), file.Bytes())
}
