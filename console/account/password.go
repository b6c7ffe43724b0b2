package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/store"
)

const (
	maxName     = 64
	minPassword = 10
	// scheme begins a hash, and names the costs that hash uses.
	scheme = "$argon2id$v=19$m=19456,t=2,p=1$"
)

// hash takes 19 MiB, which the limit on attempts lets one request have at a time.
func hash(password string, salt []byte) string {
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, 2, 19456, 1, 32)
	return scheme + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key)
}

func matches(stored, password string) bool {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(stored, scheme), "$")
	salt, err := base64.RawStdEncoding.DecodeString(encoded)
	return err == nil && subtle.ConstantTimeCompare([]byte(hash(password, salt)), []byte(stored)) == 1
}

// chosen reads a new name and password from a form. If there is a present hash, an empty password keeps it.
func chosen(r *web.Request, present string) (store.Account, error) {
	name, err := r.Required("name", maxName)
	switch password := r.PostFormValue("password"); {
	case err != nil:
		return store.Account{}, err
	case password == "" && present != "":
		return store.Account{Name: name, Password: present}, nil
	case utf8.RuneCountInString(password) < minPassword:
		return store.Account{}, web.Invalid("password", r.Say("Use at least %d characters.", minPassword))
	case password != r.PostFormValue("again"):
		return store.Account{}, web.Invalid("again", r.Say("The two passwords differ."))
	default:
		return store.Account{Name: name, Password: hash(password, []byte(rand.Text()[:16]))}, nil
	}
}
