package llm

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
)

const excerptLength = 200

// An endpoint is one model entry, ready to be called.
type endpoint struct {
	name   string
	config Config
	origin string
	http   *http.Client
	quirks atomic.Uint32 // the dialect's, and those learnt from refusals
	mask   secret.Masker
}

func newEndpoint(name string, config Config, mask secret.Masker) (*endpoint, error) {
	if err := config.Validate(); err != nil {
		return nil, fmt.Errorf("models.%s.%w", name, err)
	}
	// Validate has seen these two succeed.
	address, _ := url.Parse(config.baseURL())
	client, _ := httpclient.New(config.Proxy)
	client.CheckRedirect = stayOnHost
	config.Model, config.ContextWindow = strings.TrimSpace(config.Model), config.window()
	e := &endpoint{name: name, config: config, origin: address.Hostname() + "/" + config.Model, http: client, mask: mask}
	e.quirks.Store(uint32(config.dialect().quirksFor(config.Model)))
	return e, nil
}

// stayOnHost keeps prompts and custom headers from following a redirect elsewhere.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; len(via) > 3 || next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		return http.ErrUseLastResponse
	}
	return nil
}

// canAdopt reports whether demand is new, and overrules no setting.
func (e *endpoint) canAdopt(demand, adopted quirk) bool {
	return demand != 0 && !adopted.has(demand) && (demand != noTemperature || e.config.Temperature == nil)
}

// settings returns the request's fields that the SDK cannot send, or would
// send wrongly: it drops a temperature of 0, and refuses fields by the model's
// name whatever the server.
func (e *endpoint) settings(req Request, quirks quirk) map[string]any {
	fields, outputCap := map[string]any{}, e.config.outputCap()
	if req.MaxTokens > 0 {
		outputCap = min(outputCap, req.MaxTokens)
	}
	if quirks.has(completionCap) {
		fields["max_completion_tokens"] = outputCap
	} else {
		fields["max_tokens"] = outputCap
	}
	if e.config.Temperature != nil {
		fields["temperature"] = *e.config.Temperature
	} else if !quirks.has(noTemperature) {
		fields["temperature"] = defaultTemperature
	}
	chat := !quirks.has(responsesAPI)
	if !chat { // the provider keeps nothing, so reasoning comes sealed, for us to keep
		fields["store"], fields["include"] = false, []string{"reasoning.encrypted_content"}
	}
	if chat && e.config.streams() {
		fields["stream_options"] = map[string]bool{"include_usage": true}
	}
	if quirks.has(cacheKey) && req.CacheKey != "" {
		fields["prompt_cache_key"] = text.Tail(req.CacheKey, 64)
	}
	if chat && quirks.has(noEffort) && req.Tools != nil {
		fields["reasoning_effort"] = "none"
	}
	if e.config.Extra["max_tokens"] != nil || e.config.Extra["max_completion_tokens"] != nil {
		delete(fields, "max_tokens")
		delete(fields, "max_completion_tokens")
	}
	maps.Copy(fields, e.config.Extra)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if !chat {
		responsesSettings(fields)
	}
	return fields
}

// explain finishes a failure for people: it names the model, and masks and shortens the provider's words.
func (e *endpoint) explain(f *failure) error {
	own := []string{e.config.apiKey()}
	for _, value := range e.config.Headers {
		own = append(own, strings.TrimPrefix(strings.TrimSpace(value), "Bearer "))
	}
	for _, address := range []string{e.config.baseURL(), e.config.Proxy} {
		if parsed, err := url.Parse(address); err == nil {
			password, _ := parsed.User.Password()
			own = append(own, password)
		}
	}
	f.model = e.name
	f.detail = text.Excerpt(printable(secret.NewMasker(own...).Hide(e.mask.Hide(f.detail))), excerptLength)
	return f
}
