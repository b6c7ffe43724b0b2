package telegram

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawgate/clawgate/channels/wire"
)

const (
	// maxLocalFile is the most that a Bot API server run with --local sends. It is also our limit for what it receives.
	maxLocalFile = 2000 * megabyte
	// localFetchTimeout is for getFile, which such a server answers only once it has the whole file.
	localFetchTimeout = 30 * time.Minute
)

// openLocal opens a file that a server run with --local has named by its path. That
// leads through a folder named after the token, with ~ for the colon where need be. Only
// what follows counts, so the server may see its folder elsewhere, and can name no other file.
func (c *Channel) openLocal(path string) (io.ReadCloser, error) {
	if c.config.LocalFiles == "" {
		return nil, wire.Refused("the Bot API server runs with --local: the operator must set channels.telegram.local_files to its folder")
	}
	steps := strings.Split(filepath.ToSlash(path), "/")
	own := slices.IndexFunc(steps, func(step string) bool { return strings.Replace(step, "~", ":", 1) == c.config.token() })
	if own < 0 {
		return nil, wire.Refused("the Bot API server named a file outside the bot's folder")
	}
	file, err := os.OpenInRoot(filepath.Join(c.config.LocalFiles, steps[own]), filepath.Join(steps[own+1:]...))
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if err != nil {
		return nil, wire.Refused("the file cannot be read (%w): the operator must check channels.telegram.local_files", c.api.scrub(err))
	}
	return scrubbed{file, c.api}, nil
}
