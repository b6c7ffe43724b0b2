package llm

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A quirk is a demand that some servers make of a request. Quirks combine as bits.
type quirk uint32

const (
	completionCap   quirk = 1 << iota // the cap is called max_completion_tokens
	noTemperature                     // the default temperature is refused
	noEffort                          // tools need reasoning_effort "none"
	cacheKey                          // prompt_cache_key is understood
	alwaysReasoning                   // every assistant message needs reasoning_content
	signedCalls                       // each step's first call needs a thought signature
	plainSchemas                      // schemas may not use $ref or additionalProperties
	noGIF
	noWebP
	responsesAPI   // the model is called through /responses
	longPauses     // a stream falls silent while the model works on
	staleReasoning // sealed reasoning is refused, as after a change of account

	// fleeting are the demands that say nothing about the next call.
	fleeting = longPauses | staleReasoning
)

func (q quirk) has(other quirk) bool { return q&other != 0 }

// A dialect is one provider's reading of the chat completions API.
type dialect struct {
	name   string
	domain string // a pattern for path.Match
	port   string // that of a local server
	quirks quirk
}

// generic is the dialect of servers that are not recognised.
const generic = "generic"

var dialects = []dialect{
	{name: "openai", domain: "*api.openai.com", quirks: completionCap | cacheKey},
	{name: "deepseek", domain: "api.deepseek.com", quirks: alwaysReasoning},
	{name: "dashscope", domain: "dashscope*.aliyuncs.com"},
	{name: "openrouter", domain: "openrouter.ai"},
	{name: "gemini", domain: "generativelanguage.googleapis.com", quirks: signedCalls | plainSchemas},
	{name: "anthropic", domain: "api.anthropic.com"},
	{name: "ollama", port: "11434", quirks: noGIF | longPauses}, // it holds a call back until it is whole,
	{name: "lmstudio", port: "1234", quirks: longPauses},
	{name: "llamacpp", port: "9931", quirks: noWebP},
	{name: "vllm"},
	{name: generic},
}

// dialectOf returns the named dialect or, without a name, the one found at address.
func dialectOf(provider string, address *url.URL) (dialect, error) {
	var names []string
	for _, d := range dialects {
		if strings.EqualFold(provider, d.name) || provider == "" && d.serves(address) {
			return d, nil
		}
		names = append(names, d.name)
	}
	return dialect{}, fmt.Errorf("provider %q is unknown: leave it out or choose one of %s", provider, strings.Join(names, ", "))
}

func (d dialect) serves(address *url.URL) bool {
	atDomain, _ := path.Match(d.domain, strings.ToLower(address.Hostname())) // the patterns are constants
	return d.domain != "" && atDomain || d.port != "" && d.port == address.Port() || d.name == generic
}

// quirksFor adds the demands of OpenAI's reasoning models, which also hold
// behind a relay that passes requests on as they are.
func (d dialect) quirksFor(model string) quirk {
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(path.Base(model), p) })
	}
	if !is("o1", "o3", "o4", "gpt-5", "gpt-6") {
		return d.quirks
	}
	quirks := d.quirks | noTemperature
	if d.name == "openai" || d.name == generic {
		quirks |= completionCap
		if is("gpt-5.6", "gpt-6-sol", "gpt-6-luna") {
			quirks |= noEffort
		}
	}
	if d.name == "openai" && is("gpt-6-astra", "gpt-6.1-sol") { // a relay may translate, and says so if it does not
		quirks |= responsesAPI
	}
	return quirks
}

// quirkNamedIn returns the demand that a refusal's text points to, or 0. It
// lets a known model work behind an unknown address without any setting.
func quirkNamedIn(refusal string) quirk {
	switch {
	case strings.Contains(refusal, "v1/responses") && strings.Contains(refusal, "v1/chat/completions"):
		return responsesAPI
	case strings.Contains(refusal, "encrypted content"):
		return staleReasoning
	case strings.Contains(refusal, "reasoning_content") && strings.Contains(refusal, "thinking"):
		return alwaysReasoning
	case strings.Contains(refusal, "thought_signature"):
		return signedCalls
	case strings.Contains(refusal, "use 'max_completion_tokens'"):
		return completionCap
	case strings.Contains(refusal, "temperature"):
		return noTemperature
	}
	return 0
}
