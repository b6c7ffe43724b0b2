package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/internal/httpclient"
)

const (
	defaultWindow = 128_000
	// ollamaWindow is the least that Ollama may be running with. Past its window it drops messages without a word.
	ollamaWindow       = 4096
	defaultOutputCap   = 8192
	defaultTemperature = 0.7
	defaultTimeout     = 300 * time.Second
	longestTimeout     = 24 * time.Hour
)

// Config is one entry under "models". Zero values mean the defaults.
type Config struct {
	BaseURL         string   `json:"base_url"`
	APIKey          string   `json:"api_key,omitempty"`
	Model           string   `json:"model"`
	ContextWindow   int      `json:"context_window,omitempty"`
	MaxOutputTokens int      `json:"max_output_tokens,omitempty"`
	Temperature     *float64 `json:"temperature,omitempty"`
	Vision          bool     `json:"vision,omitempty"`
	TimeoutSeconds  float64  `json:"timeout_seconds,omitempty"`
	Stream          *bool    `json:"stream,omitempty"`
	// Fallback names the entry that takes over when this one keeps failing.
	Fallback string `json:"fallback,omitempty"`
	Proxy    string `json:"proxy,omitempty"`
	// Provider names the dialect where BaseURL does not give it away.
	Provider string `json:"provider,omitempty"`
	// Extra is merged into each request's body. A null removes the field.
	Extra   map[string]any    `json:"extra,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Validate reports the first wrong setting, in a message that starts with its
// JSON key. Values that may hold a secret are never quoted.
func (c Config) Validate() error {
	address, err := url.Parse(c.baseURL())
	switch {
	case c.baseURL() == "":
		return errors.New("base_url is empty: set it to the provider's address, such as https://api.deepseek.com or http://localhost:11434/v1")
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("base_url is not a web address: write it in full, such as http://localhost:11434/v1")
	case strings.ContainsAny(c.BaseURL, "?#"):
		return errors.New("base_url has a ? or # part: remove it, and give keys in api_key or headers")
	case strings.ContainsFunc(c.apiKey(), unicode.IsControl):
		return errors.New("api_key has a line break or control character in it: paste it again")
	case strings.TrimSpace(c.Model) == "":
		return errors.New("model is empty: set it to the provider's id for the model, such as deepseek-chat")
	case c.ContextWindow < 0 || c.window() < 256:
		return fmt.Errorf("context_window is %d: give the model's window in tokens, such as %d", c.ContextWindow, defaultWindow)
	case c.MaxOutputTokens < 0 || c.MaxOutputTokens >= c.window():
		return fmt.Errorf("max_output_tokens is %d: keep it above 0 and below context_window (%d), to leave room for the prompt", c.MaxOutputTokens, c.window())
	case c.Temperature != nil && (*c.Temperature < 0 || *c.Temperature > 2):
		return fmt.Errorf("temperature is %v: choose a value from 0 to 2", *c.Temperature)
	case c.TimeoutSeconds < 0 || c.TimeoutSeconds > longestTimeout.Seconds():
		return fmt.Errorf("timeout_seconds is %v: choose a value above 0 and up to %v", c.TimeoutSeconds, longestTimeout.Seconds())
	}
	if _, err := dialectOf(c.Provider, address); err != nil {
		return err
	}
	if _, err := httpclient.New(c.Proxy); err != nil {
		return err
	}
	return cmp.Or(validateExtra(c.Extra), validateHeaders(c.Headers))
}

func validateExtra(extra map[string]any) error {
	for _, key := range []string{"model", "messages", "input", "tools", "stream"} {
		if _, found := extra[key]; found {
			return fmt.Errorf("extra.%s is filled in by the gateway: remove it from extra", key)
		}
	}
	if _, err := json.Marshal(extra); err != nil {
		return fmt.Errorf("extra must hold JSON values only: %w", err)
	}
	return nil
}

func validateHeaders(headers map[string]string) error {
	for name, value := range headers {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '.' && !isNameChar(r) }) {
			return errors.New("headers has an invalid name: use letters, digits and hyphens, without the colon")
		}
		if strings.ContainsFunc(strings.TrimSpace(value), unicode.IsControl) {
			return fmt.Errorf("headers.%s has a line break or control character in it: paste it again", name)
		}
	}
	return nil
}

// baseURL forgives pasting the endpoint's whole address.
func (c Config) baseURL() string {
	address := strings.TrimRight(strings.TrimSpace(c.BaseURL), "/")
	return strings.TrimSuffix(strings.TrimSuffix(address, "/chat/completions"), "/responses")
}

func (c Config) apiKey() string { return strings.TrimSpace(c.APIKey) }
func (c Config) streams() bool  { return c.Stream == nil || *c.Stream }

func (c Config) window() int {
	if c.ContextWindow == 0 && c.dialect().name == "ollama" {
		return ollamaWindow
	}
	return cmp.Or(c.ContextWindow, defaultWindow)
}

// dialect is the zero one for settings that are not valid.
func (c Config) dialect() (d dialect) {
	if address, err := url.Parse(c.baseURL()); err == nil {
		d, _ = dialectOf(c.Provider, address)
	}
	return d
}

// outputCap by default leaves three quarters of a small window to the prompt.
func (c Config) outputCap() int {
	return cmp.Or(c.MaxOutputTokens, min(defaultOutputCap, c.window()/4))
}

func (c Config) timeout() time.Duration {
	return cmp.Or(time.Duration(c.TimeoutSeconds*float64(time.Second)), defaultTimeout)
}
