package llm

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/internal/httpclient"
)

// ErrContextOverflow matches the error of a request that is too long for the
// model's window. Shorten the history and try again.
var ErrContextOverflow = errors.New("the conversation is too long for the model")

// ErrObjection matches a provider's refusal that the content of a request may have
// caused, and would cause again for as long as that content stays in the prompt.
var ErrObjection = errors.New("the provider refused the request")

// ErrBadKey matches the error of a server that has refused the API key.
var ErrBadKey = errors.New("the API key was refused")

// A verdict says what may follow a failure.
type verdict int

const (
	refused verdict = iota // the request or the account is at fault: stop
	broken                 // this model will do no better, but a fallback may
	passing                // try again
)

// A failure is why an attempt gave no reply.
type failure struct {
	verdict    verdict
	model      string
	what       string // completes "model main …"
	advice     string
	detail     string // the provider's words, unsafe until [endpoint.explain]
	unreached  bool   // and so detail is the system's
	overflow   bool
	objection  bool
	badKey     bool
	template   bool // the server's chat template is at fault
	retryAfter time.Duration
	demand     quirk
}

func (f *failure) Error() string {
	message := fmt.Sprintf("model %q %s", f.model, f.what)
	if f.detail != "" {
		message += " (" + f.detail + ")"
	}
	if f.advice != "" {
		message += ": " + f.advice
	}
	return message
}

// Quoted returns the provider's words, which the log leaves out, as they can repeat a person's.
func (f *failure) Quoted() string {
	if f.unreached {
		return ""
	}
	return f.detail
}

func (f *failure) Is(target error) bool {
	return f.overflow && target == ErrContextOverflow || f.objection && target == ErrObjection || f.badKey && target == ErrBadKey
}

func overflow(detail string) *failure {
	return &failure{what: "cannot take so long a conversation", advice: "check context_window", detail: detail, overflow: true}
}

func garbage(sample []byte) *failure {
	return &failure{verdict: broken, what: "sent something that is not a chat completion", advice: "check base_url", detail: string(sample)}
}

func tooLarge(limit string) *failure {
	return &failure{verdict: broken, what: "kept sending past the limit of " + limit, advice: "check the model and its server"}
}

func timedOut(timeout time.Duration) *failure {
	return &failure{verdict: broken, what: fmt.Sprintf("timed out after %v s", timeout.Seconds()), advice: "try again, or raise timeout_seconds"}
}

func brokeOff(detail string) *failure {
	return &failure{verdict: passing, what: "broke off its reply", advice: "try again", detail: detail}
}

func unreachable(err error) *failure {
	err = httpclient.WithoutURL(err)
	f := &failure{verdict: passing, what: "is unreachable", advice: "check base_url, the network and any proxy", detail: err.Error(), unreached: true}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		f.verdict = broken
	}
	return f
}

// inBand interprets an error that came after a successful status.
func inBand(body []byte) *failure { return rejection(http.StatusOK, nil, body) }

// rejection interprets an error body.
func rejection(status int, header http.Header, body []byte) *failure {
	report := parseReport(body)
	if code, ok := report.Code.(float64); ok && status == http.StatusOK && code >= 400 && code < 600 {
		status = int(code)
	}
	// /responses has no status for what it finds wrong with a prompt or a picture once it has begun.
	if code, _ := report.Code.(string); status == http.StatusOK && (code == "invalid_prompt" || strings.Contains(code, "image") || strings.HasSuffix(code, "_policy")) {
		status = http.StatusBadRequest
	}
	words := strings.ToLower(string(body))
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(words, phrase) })
	}
	f := &failure{}
	switch {
	case status == http.StatusPaymentRequired || says("insufficient_quota", "arrearage", "credit balance is too low"):
		f.what, f.advice = "has no balance or quota left", "check the account with the provider"
	// Rate limits speak of tokens too, so they come before overflow.
	case status == http.StatusTooManyRequests || says("rate limit", "rate_limit"):
		f.verdict, f.what, f.advice = passing, "is rate limited", "try again later"
	case status == http.StatusRequestEntityTooLarge || says("input token count") && says("exceeds the maximum") || says(
		"context_length_exceeded", "maximum context length", "exceeds the context window", "range of input length should be",
		"exceed_context_size_error", "exceeds the available context size", "greater than the context length", "prompt is too long",
		"too large to process"):
		f = overflow("")
	case status == http.StatusUnauthorized || says("api key not valid", "api_key_invalid", "valid api key"):
		f.what, f.advice, f.badKey = "refused the API key", "check api_key", true
	case status == http.StatusForbidden:
		f.what, f.advice = "denied access", "check api_key and what it may use"
	case status == http.StatusNotFound || says("model_not_found", "model not exist", "not a valid model"):
		f.what, f.advice = "was not found", "check model, and base_url, which often ends in /v1"
		f.demand = quirkNamedIn(words) & responsesAPI // for a model that has no other endpoint
	// llama.cpp gives these the status 500, though no retry will help.
	case says("image input is not supported"):
		f.what, f.advice = "cannot view images", "turn its vision setting off"
	case status >= 500 && says("jinja"):
		f.what, f.advice, f.template = "refused the request", "check the server's chat template", true
	case status == http.StatusOK || status == http.StatusRequestTimeout || status == http.StatusConflict || status >= 500:
		f.verdict, f.what, f.advice = passing, "had a server error", "try again later"
	case status < http.StatusBadRequest:
		f.what, f.advice = "redirects to another address", "check base_url"
	default:
		f.what, f.advice, f.demand = "refused the request", "check its settings", quirkNamedIn(words)
		f.objection = true
	}
	switch header.Get("X-Should-Retry") {
	case "true":
		f.verdict = passing
	case "false":
		f.verdict = min(f.verdict, broken)
	}
	f.retryAfter = retryDelay(header, report)
	f.detail = report.Message
	if status != http.StatusOK {
		f.detail = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, report.Message), ": ")
	}
	return f
}

// A report is the part of an error body that is of use.
type report struct {
	Message  string
	Code     any
	Metadata struct{ Raw string }
	Details  []struct{ RetryDelay string }
}

// parseReport reads {"error":{…}}, the same in an array, {"error":"…"} and a
// flat {"message":"…"}. Anything else but a web page is its own message.
func parseReport(body []byte) report {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	// Fields of another shape stay empty, and the next reading is tried.
	var flat, nested report
	var outer struct{ Error json.RawMessage }
	_ = json.Unmarshal(body, &flat)
	_ = json.Unmarshal(body, &outer)
	if json.Unmarshal(outer.Error, &nested.Message) != nil {
		_ = json.Unmarshal(outer.Error, &nested)
	}
	nested.Message = cmp.Or(nested.Message, flat.Message)
	if nested.Code == nil {
		nested.Code = flat.Code
	}
	if raw := strings.TrimSpace(string(body)); nested.Message == "" && !strings.HasPrefix(raw, "<") {
		nested.Message = raw
	}
	nested.Message = strings.TrimSpace(nested.Message + " " + nested.Metadata.Raw)
	return nested
}

// retryDelay returns the wait that the server asked for, or 0 if it named none.
func retryDelay(header http.Header, r report) time.Duration {
	asked := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil && time.Until(date) > 0 {
		asked = append(asked, time.Until(date).String())
	}
	for _, detail := range r.Details {
		asked = append(asked, detail.RetryDelay)
	}
	for _, value := range asked {
		if delay, err := time.ParseDuration(value); err == nil && delay >= 0 {
			return max(delay, time.Millisecond)
		}
	}
	return 0
}

// printable replaces control characters with spaces, and mends invalid UTF-8.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}
