package web

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// maxURL is the most bytes that common servers take.
const maxURL = 8000

// Normalize returns the URL that web_fetch requests for an address as people
// write it. Its result is its own normal form. Its error is for the model.
func Normalize(address string) (string, error) {
	address = strings.TrimSpace(address)
	u, err := url.Parse(address)
	// In example.com:8080/a, what looks like a scheme is a host.
	if err != nil && !strings.Contains(address, "://") || err == nil && (u.Scheme == "" || strings.IndexAny(u.Opaque, "0123456789") == 0) {
		u, err = url.Parse("https://" + strings.TrimPrefix(address, "//"))
	}
	if err != nil {
		return "", errNotWeb
	}
	return normalize(*u)
}

var errNotWeb = errors.New("url is not an http or https address")

func normalize(u url.URL) (string, error) {
	switch {
	case !isWeb(&u):
		return "", errNotWeb
	case u.User != nil:
		return "", errors.New("url cannot hold a user name or password")
	}
	u.Host, u.Fragment, u.RawQuery = strings.ToLower(u.Host), "", escapeQuery(u.RawQuery)
	if u.Port() == map[string]string{"http": "80", "https": "443"}[u.Scheme] {
		u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	}
	if normal := u.String(); len(normal) <= maxURL {
		return normal, nil
	}
	return "", fmt.Errorf("url is longer than %d bytes", maxURL)
}

// escapeQuery escapes what browsers do, and net/url would send as it is.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

func isWeb(u *url.URL) bool {
	return u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// follow returns where a link on the page at base leads, or "" if web_fetch cannot go there.
func follow(base *url.URL, link string) string {
	link = strings.TrimSpace(link)
	target, err := base.Parse(link)
	if err != nil || link == "" || link[0] == '#' {
		return ""
	}
	normal, _ := normalize(*target)
	return normal
}
