package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/internal/httpclient"
)

// TransferTimeout is enough to move a file at 50 kB a second.
func TransferTimeout(size int64) time.Duration {
	return time.Minute + time.Duration(size/50_000)*time.Second
}

// OpenFile opens a file that is to be sent.
func OpenFile(file bus.File) (*os.File, error) {
	content, err := os.Open(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, Refused("the copy of %s that was kept for delivery is gone", file.Name)
	}
	return content, err
}

// A StatusError is an answer to a download other than 200.
type StatusError struct {
	Code   int
	Header http.Header
	Body   []byte // its first 4 KiB
}

func (e *StatusError) Error() string { return fmt.Sprintf("download: HTTP %d", e.Code) }

// TooBig is the error for a download over a limit in bytes.
func TooBig(limit int64) error {
	return Refused("the file is too big: at most %d MB can be downloaded here", limit>>20)
}

// Download streams the body of a GET, within a deadline, and fails past limit
// whatever size was claimed. Its errors hold no URL.
func Download(ctx context.Context, client *http.Client, address string, header http.Header, limit int64) (_ io.ReadCloser, err error) {
	ctx, cancel := context.WithTimeout(ctx, TransferTimeout(limit))
	defer func() {
		if err != nil {
			cancel()
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, Refused("the link to the file is not valid")
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("download: %w", httpclient.WithoutURL(err))
	}
	if response.StatusCode == http.StatusOK && response.ContentLength <= limit {
		return &download{http.MaxBytesReader(nil, response.Body, limit), cancel}, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil, TooBig(limit)
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status says enough without it
	return nil, &StatusError{response.StatusCode, response.Header, body}
}

type download struct {
	body   io.ReadCloser
	cancel context.CancelFunc
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = TooBig(over.Limit)
	}
	return n, err
}

func (d *download) Close() error {
	defer d.cancel()
	return d.body.Close()
}
