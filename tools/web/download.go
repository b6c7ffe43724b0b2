package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/text"
)

// A download is the body of a page or of another text.
type download struct {
	url         *url.URL // after redirects
	contentType string
	body        []byte
	isHTML      bool
	partial     bool
}

func (f *fetcher) download(ctx context.Context, address string) (*download, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	// Some sites redirect until they get their cookie back. It lasts for this fetch only.
	jar, _ := cookiejar.New(nil) // never fails
	client := http.Client{Transport: f.guard, Jar: jar, CheckRedirect: func(_ *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, unfetched(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the site answered %s", status(response))
	}
	if coding := response.Header.Get("Content-Encoding"); slices.Contains([]string{"br", "zstd", "deflate"}, coding) {
		return nil, fmt.Errorf("the site sent the page compressed with %s, which was not asked for and cannot be read", coding)
	}
	return readBody(response)
}

func readBody(response *http.Response) (*download, error) {
	const sniffed = 512 // bytes, as many as DetectContentType looks at
	d := &download{url: response.Request.URL, contentType: response.Header.Get("Content-Type")}
	start, err := io.ReadAll(io.LimitReader(response.Body, sniffed))
	if err != nil {
		return nil, unfetched(err)
	}
	switch kind := mediaType(d.contentType, start); {
	case kind == "text/html" || kind == "application/xhtml+xml":
		d.isHTML = true
	case !isText(kind):
		return nil, notText(kind, response.ContentLength)
	}
	rest, err := io.ReadAll(io.LimitReader(response.Body, maxDownload-sniffed+1))
	if err != nil {
		return nil, unfetched(err)
	}
	d.body = slices.Concat(start, rest)
	if d.partial = len(d.body) > maxDownload; d.partial {
		end := maxDownload
		for end > maxDownload-utf8.UTFMax && !utf8.RuneStart(d.body[end]) {
			end--
		}
		d.body = d.body[:end]
	}
	return d, nil
}

// mediaType goes by the content where the declared type says nothing, or hides a PDF.
func mediaType(declared string, start []byte) string {
	kind, _, _ := mime.ParseMediaType(declared) // the type survives a bad parameter
	seen, _, _ := strings.Cut(http.DetectContentType(start), ";")
	if kind == "" || strings.HasSuffix(kind, "/octet-stream") || seen == "application/pdf" || seen == "text/plain" && !isText(kind) {
		return seen
	}
	return kind
}

func isText(kind string) bool {
	return strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "/xml") || strings.HasSuffix(kind, "+xml")
}

func notText(kind string, size int64) error {
	what := text.Excerpt(kind, 100)
	if size > 0 {
		what += fmt.Sprintf(", %d bytes", size)
	}
	next := "use the file"
	switch {
	case kind == "application/pdf":
		next = "use read_pdf"
	case strings.Contains(kind, "word"):
		next = "use read_word"
	case strings.Contains(kind, "spreadsheet") || strings.Contains(kind, "excel"):
		next = "use read_excel"
	}
	return fmt.Errorf("this is a file (%s), not a page; save it in the workspace with run_command (curl -Lo NAME URL), or ask the user to send it, and then %s", what, next)
}

// text decodes the body by its byte order mark, its Content-Type or its meta element.
func (d *download) text() (string, error) {
	const undeclared = "windows-1252"
	encoding, name, certain := charset.DetermineEncoding(d.body, d.contentType)
	body := d.body
	// The library guesses from the first 1,024 bytes alone, which in JSON and in many pages are ASCII.
	if certain || name != undeclared || !utf8.Valid(body) {
		var err error
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", fmt.Errorf("decode the page as %s: %w", name, err)
		}
	}
	return strings.TrimPrefix(string(body), "\uFEFF"), nil
}

func unfetched(err error) error {
	if errors.Is(err, httpclient.ErrPrivate) {
		return errors.New("refused: the URL, or a redirect from it, leads to a private address; only the operator can allow one, in web.allow_private")
	}
	return fmt.Errorf("the page could not be fetched: %s", cause(err))
}
