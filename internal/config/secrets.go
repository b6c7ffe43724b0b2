package config

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/mcp"
)

// Masker returns a masker for the secrets of resolved settings.
func (c Config) Masker() secret.Masker {
	secrets := secretList{os.Getenv(envAPIKey), os.Getenv(envTelegramToken)}
	for _, model := range c.Models {
		secrets = append(secrets, model.APIKey)
		secrets.addURLs(model.BaseURL, model.Proxy)
		for name, value := range model.Headers {
			secrets.addNamed(name, value)
		}
	}
	secrets.addURLs(append([]string{c.Skills.GitHubURL, c.Skills.Proxy}, c.Skills.Registries...)...)
	secrets = append(secrets, c.Web.APIKey)
	secrets.addURLs(c.Web.BaseURL, c.Web.Proxy, c.Database.URL)
	if v := c.Voice; v != nil {
		secrets = append(secrets, v.APIKey)
		secrets.addURLs(v.BaseURL, v.Proxy)
	}
	for _, channel := range c.Channels.On() {
		secrets = append(secrets, channel.settings.Secrets()...)
		secrets.addURLs(channel.addresses...)
	}
	for _, name := range c.Commands.PassEnv {
		secrets.addNamed(name, os.Getenv(name))
	}
	for _, server := range c.MCP {
		secrets = append(secrets, server.Secrets...)
	}
	return secret.NewMasker(secrets...)
}

type secretList []string

func namesSecret(name string) bool {
	name = strings.ToLower(name)
	says := func(word string) bool { return strings.Contains(name, word) }
	endsIn := func(word string) bool { return strings.HasSuffix(name, word) }
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "credential", "cookie", "_pwd"}, says) &&
		!slices.ContainsFunc([]string{"file", "path", "dir", "mode", "type", "method", "max_tokens", "max-tokens"}, endsIn)
}

// addNamed adds a value, without a scheme such as Bearer, if its name says that it is a secret.
func (l *secretList) addNamed(name, value string) {
	if !namesSecret(name) {
		return
	}
	if scheme, rest, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		value = rest
	}
	*l = append(*l, value)
}

func (l *secretList) addURLs(addresses ...string) {
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			password, _ := u.User.Password()
			*l = append(*l, password)
			for name := range u.Query() {
				l.addNamed(name, u.Query().Get(name))
			}
		}
	}
}

var (
	// pairs finds NAME=value, "Name: Bearer value" and JSON's members in a longer text.
	pairs = lazyPattern(`([\w-]+)["']?\s*[=:]\s*["']?((?i:bearer |basic |token )?[^\s"';&,]+)`)
	urls  = lazyPattern(`\w+://[^\s"']+`)
	words = lazyPattern(`[\w-]{16,}`)
	// random finds what names and versions lack: a long run of letters and digits, or a UUID's end.
	random = lazyPattern(`[[:alnum:]]{16,}|[[:xdigit:]]{4}-[[:xdigit:]]{12}`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// addWithin adds the secrets in a text that may also hold much else.
func (l *secretList) addWithin(text string) {
	for _, pair := range pairs().FindAllStringSubmatch(text, -1) {
		l.addNamed(pair[1], pair[2])
	}
	l.addURLs(urls().FindAllString(text, -1)...)
	if tools.IsRooted(text) { // a folder's name, however odd, must stay readable in results
		return
	}
	for _, word := range words().FindAllString(text, -1) {
		if run := random().FindString(word); strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != "" {
			*l = append(*l, word)
		}
	}
}

// mcpSecrets finds a server's secrets by their names, by those of the variables
// that they came from, and by their look. To hide every value would spoil
// results, as folders, regions and user names are set in the same places.
func mcpSecrets(s mcp.Server, variables map[string]string) []string {
	var secrets secretList
	for _, named := range []map[string]string{variables, s.Env, s.Headers} {
		for name, value := range named {
			secrets.addNamed(name, value)
			secrets.addWithin(value)
		}
	}
	for i, arg := range s.Args {
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") && !strings.HasPrefix(arg, "-") {
			secrets.addNamed(s.Args[i-1], arg)
		}
		secrets.addWithin(arg)
	}
	secrets.addWithin(s.URL)
	slices.Sort(secrets)
	return slices.Compact(secrets)
}
