// Package backup puts a data directory into one ZIP archive while its gateway runs, and takes it out again.
//
// The database is copied first, as it is at one instant, and the files after it. So a file is never
// older than the rows that speak of it.
package backup

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

const (
	manifestName = "clawgate-backup.json"
	// format changes when an earlier release could no longer restore an archive rightly.
	format = 1
)

// contents are the names in a data directory that a backup holds beside the database.
// The spool comes first, as its files go when they are sent.
var contents = []string{"spool", "config.json", "policies", "skills", "packages", "avatars", "channels", "downloads", "workspaces"}

// A manifest is an archive's last entry.
type manifest struct {
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
	// Places says where each of the contents was, with links resolved, in paths that have this Separator.
	Places    map[string]string `json:"places"`
	Separator string            `json:"separator"`
	// Listing is the digest of the other entries, since ZIP's own checksums do not cover names and modes.
	Listing string `json:"listing"`
}

func listing(entries []*zip.FileHeader) string {
	digest := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(digest, "%q %d\n", entry.Name, entry.Mode())
	}
	return hex.EncodeToString(digest.Sum(nil))
}
