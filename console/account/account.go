// Package account is the console's login: its one account, the code that creates it, and sessions.
// All three are in the store, as hashes, so they hold on every node and across restarts.
package account

import (
	"crypto/rand"
	"embed"
	"net/http"
	"strings"
	"time"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/store"
)

const (
	sessionCookie = "session"
	sessionLife   = 30 * 24 * time.Hour
	codeLife      = 24 * time.Hour
)

//go:embed files
var files embed.FS

// NewCode returns a code that can create the account, or "" if that exists. With reset, the
// account and its sessions are deleted first, which is the way back from a forgotten password.
func NewCode(s *store.Store, reset bool) (code string, _ error) {
	err := s.Write(func(tx *store.Tx) error {
		if reset {
			if err := tx.DeleteAccount(); err != nil {
				return err
			}
		}
		if account, err := tx.Account(); err != nil || account != nil {
			return err
		}
		code = secret.NewCode(4)
		return tx.AddSetupCode(secret.PlainCode(code), tx.Now.Add(codeLife))
	})
	return code, err
}

// User returns the account's name if a request has a session, and otherwise "".
func User(s *store.Store, r *http.Request) (string, error) {
	session := web.Cookie(r, sessionCookie)
	if session == "" {
		return "", nil
	}
	return s.SessionUser(session)
}

type pages struct {
	store    *store.Store
	attempts *attempts
}

// Area returns the pages for signing in and for changing the account.
func Area(s *store.Store) web.Area {
	p := pages{s, newAttempts()}
	const small = 8 << 10
	return web.Area{Files: files, Routes: []web.Route{
		{Pattern: "GET " + web.LoginPath, Serve: p.showLogin, Open: true},
		{Pattern: "POST " + web.LoginPath, Serve: p.attempts.limit(p.login), Open: true, MaxBody: small},
		{Pattern: "POST " + web.LoginPath + "/setup", Serve: p.attempts.limit(p.setUp), Open: true, MaxBody: small},
		{Pattern: "GET /account", Serve: func(r *web.Request) error { return r.Page(r.Say("Account"), "account", r.User) }},
		{Pattern: "POST /account", Serve: p.attempts.limit(p.change), MaxBody: small},
		{Pattern: "POST /account/logout", Serve: p.logout},
	}}
}

func (p pages) showLogin(r *web.Request) error {
	next := web.Local(r.FormValue("next"))
	switch user, err := User(p.store, r.Request); {
	case err != nil:
		return err
	case user != "":
		return r.Redirect(next, "")
	}
	switch account, err := p.store.Account(); {
	case err != nil:
		return err
	case account == nil:
		return r.Page(r.Say("Welcome"), "setup", nil)
	}
	return r.Page(r.Say("Sign in"), "login", next)
}

func (p pages) login(r *web.Request) error {
	account, err := p.store.Account()
	if err != nil {
		return err
	}
	// The password is checked first, so that the time taken says nothing of the name.
	if account == nil || !matches(account.Password, r.PostFormValue("password")) || !strings.EqualFold(account.Name, r.Field("name")) {
		return wrong("", r.Say("The username or the password is wrong."))
	}
	if err := p.beginSession(r, func(tx *store.Tx) error { return stillIs(r, tx, account) }); err != nil {
		return err
	}
	return r.Redirect(r.Field("next"), "")
}

func (p pages) setUp(r *web.Request) error {
	checkCode := func(in store.Reader) error {
		account, err := in.Account()
		if err != nil {
			return err
		}
		valid, err := in.HasSetupCode(secret.PlainCode(r.Field("code")))
		if err == nil && (!valid || account != nil) {
			return wrong("code", r.Say("That code is wrong, used or expired."))
		}
		return err
	}
	if err := checkCode(p.store.Reader); err != nil {
		return err
	}
	account, err := chosen(r, "")
	if err != nil {
		return err
	}
	err = p.beginSession(r, func(tx *store.Tx) error {
		if err := checkCode(tx.Reader); err != nil {
			return err
		}
		return tx.SetAccount(account)
	})
	if err != nil {
		return err
	}
	return r.Redirect("/", "")
}

func (p pages) change(r *web.Request) error {
	before, err := p.store.Account()
	if err != nil {
		return err
	}
	if before == nil || !matches(before.Password, r.PostFormValue("current")) {
		return wrong("current", r.Say("That is not the current password."))
	}
	after, err := chosen(r, before.Password)
	if err != nil {
		return err
	}
	err = p.beginSession(r, func(tx *store.Tx) error {
		if err := stillIs(r, tx, before); err != nil {
			return err
		}
		return tx.SetAccount(after)
	})
	if err != nil {
		return err
	}
	return r.Redirect("/account", r.Say("Saved. Every other browser is signed out."))
}

func (p pages) logout(r *web.Request) error {
	if err := p.store.Write(func(tx *store.Tx) error { return tx.EndSession(web.Cookie(r.Request, sessionCookie)) }); err != nil {
		return err
	}
	r.SetCookie(sessionCookie, "", -1)
	return r.Redirect(web.LoginPath, "")
}

// beginSession signs the browser in, in one transaction with first.
func (p pages) beginSession(r *web.Request, first func(*store.Tx) error) error {
	session := rand.Text() + rand.Text()
	err := p.store.Write(func(tx *store.Tx) error {
		if err := first(tx); err != nil {
			return err
		}
		return tx.AddSession(session, tx.Now.Add(sessionLife))
	})
	if err == nil {
		r.SetCookie(sessionCookie, session, int(sessionLife.Seconds()))
	}
	return err
}

// stillIs refuses a password that was replaced while it was being checked.
func stillIs(r *web.Request, tx *store.Tx, checked *store.Account) error {
	now, err := tx.Account()
	if err == nil && (now == nil || *now != *checked) {
		return wrong("", r.Say("The username or the password is wrong."))
	}
	return err
}
