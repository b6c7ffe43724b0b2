package maixcam

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/clawgate/clawgate/bus"
	"github.com/clawgate/clawgate/channels/wire"
	"github.com/clawgate/clawgate/internal/atomicfile"
	"github.com/clawgate/clawgate/internal/await"
)

const (
	maxSnapshot  = 512 << 10
	snapshotLife = 24 * time.Hour
	// tidyEvery is also how long the turns that a stopped gateway left have to fetch theirs, however old.
	tidyEvery = 15 * time.Minute
)

// decodeSnapshot returns a picture if it is a JPEG within the limit.
func decodeSnapshot(encoded string) ([]byte, bool) {
	picture, err := base64.StdEncoding.DecodeString(encoded)
	return picture, err == nil && len(picture) <= maxSnapshot && bytes.HasPrefix(picture, []byte("\xff\xd8\xff"))
}

// An album is the folder in which snapshots wait for their turns.
type album string

// save returns once a picture would outlast a loss of power.
func (a album) save(picture []byte) (bus.Attachment, error) {
	attachment := bus.Attachment{Ref: rand.Text() + ".jpg", Name: "snapshot.jpg", MediaType: "image/jpeg"}
	if err := atomicfile.Write(filepath.Join(string(a), attachment.Ref), picture); err != nil {
		a.discard([]bus.Attachment{attachment})
		if named, ok := errors.AsType[*fs.PathError](err); ok {
			err = named.Err // each attempt has another name, and would be logged as another problem
		}
		return bus.Attachment{}, fmt.Errorf("write a snapshot in %s: %w", a, err)
	}
	return attachment, nil
}

// discard removes snapshots to which no event refers.
func (a album) discard(attachments []bus.Attachment) {
	for _, attachment := range attachments {
		_ = os.Remove(filepath.Join(string(a), attachment.Ref)) // or tidy will
	}
}

// tidy removes old snapshots until ctx ends.
func (a album) tidy(ctx context.Context, log *slog.Logger) {
	for await.Sleep(ctx, tidyEvery) {
		entries, _ := os.ReadDir(string(a)) // there is no folder before the first snapshot
		for _, entry := range entries {
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < snapshotLife {
				continue
			}
			if err := os.Remove(filepath.Join(string(a), entry.Name())); err != nil {
				log.Warn("an old snapshot cannot be removed", "error", err)
			}
		}
	}
}

// Open returns a snapshot.
func (c *Channel) Open(_ context.Context, attachment bus.Attachment) (io.ReadCloser, error) {
	file, err := os.OpenInRoot(string(c.snapshots), attachment.Ref)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, wire.Refused("the snapshot is no longer kept")
	case err != nil:
		return nil, err
	}
	return file, nil
}
