package web

import (
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/text/language"

	"github.com/clawgate/clawgate/internal/locale"
)

const (
	languageCookie = "language"
	themeCookie    = "theme"
	noticeCookie   = "notice"

	year = 365 * 24 * 60 * 60
)

// cookieName holds the port, because browsers share cookies among all ports of a host, and so among the gateways behind one's tunnels.
func cookieName(r *http.Request, name string) string {
	return "clawgate" + (&url.URL{Host: r.Host}).Port() + "_" + name
}

// Cookie returns the value of one of the console's cookies, or "".
func Cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(cookieName(r, name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// SetCookie sets a cookie that no script can read and no other site can have sent. A negative age deletes it.
func (r *Request) SetCookie(name, value string, seconds int) {
	origin, _ := url.Parse(r.Header.Get("Origin")) // it shows the scheme even behind a proxy
	http.SetCookie(r.W, &http.Cookie{
		Name: cookieName(r.Request, name), Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: origin != nil && origin.Scheme == "https",
	})
}

func languageOf(r *http.Request) locale.Language {
	wanted := []string{Cookie(r, languageCookie)}
	tags, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language")) // a broken one asks for nothing
	for _, tag := range tags {
		base, _ := tag.Base()
		wanted = append(wanted, base.String())
	}
	for _, name := range wanted {
		if l := locale.Language(name); l == locale.English || l == locale.Chinese {
			return l
		}
	}
	return locale.English
}

func setPreferences(r *Request) error {
	for name, choices := range map[string][]string{languageCookie: {"en", "zh"}, themeCookie: {"auto", "light", "dark"}} {
		if choice := r.Field(name); slices.Contains(choices, choice) {
			r.SetCookie(name, choice, year)
		}
	}
	return r.Redirect(r.Field("back"), "")
}
