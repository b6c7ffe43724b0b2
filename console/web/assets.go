package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"sync"
	"time"
)

type asset struct {
	content        []byte
	mediaType, tag string
}

// assetNames are what the pages of an area load besides the shell's own.
type assetNames struct{ Styles, Scripts []string }

func (t *table) addAssets(files fs.FS) assetNames {
	add := func(extension, mediaType string) (names []string) {
		for _, name := range filesOf(files, extension) {
			names = append(names, path.Base(name))
			t.assets[path.Base(name)] = sync.OnceValue(func() asset {
				content, _ := fs.ReadFile(files, name) // embedded
				return asset{content, mediaType, fmt.Sprintf(`"%.8x"`, sha256.Sum256(content))}
			})
		}
		return names
	}
	add(".svg", "image/svg+xml")
	return assetNames{add(".css", "text/css; charset=utf-8"), add(".js", "text/javascript; charset=utf-8")}
}

func (t *table) serveAsset(r *Request) error {
	load := t.assets[r.PathValue("name")]
	if load == nil {
		return r.NotFound()
	}
	a := load()
	r.W.Header().Set("Content-Type", a.mediaType)
	r.W.Header().Set("Cache-Control", "no-cache")
	r.W.Header().Set("Etag", a.tag)
	http.ServeContent(r.W, r.Request, "", time.Time{}, bytes.NewReader(a.content))
	return nil
}

// Download responds with a file that somebody else made. A raster image, told by its content,
// can be shown in a page. Anything else can only be saved, so it never runs as script.
func (r *Request) Download(name string, content io.ReadSeeker) error {
	start, err := io.ReadAll(io.LimitReader(content, 512))
	if err != nil {
		return err
	}
	mediaType, disposition := http.DetectContentType(start), "inline"
	if !IsImage(start) {
		mediaType, disposition = "application/octet-stream", "attachment"
	}
	r.began = true
	r.W.Header().Set("Content-Type", mediaType)
	r.W.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
	r.W.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	http.ServeContent(patient{r.W}, r.Request, "", time.Time{}, content) // which seeks for itself
	return nil
}

// IsImage reports whether content, or its first 512 bytes, is one that [Request.Download] lets a page show.
func IsImage(content []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(content))
}

// Version identifies what an editor was opened on, so that a change made meanwhile is noticed.
func Version(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }
