// Package voice is the client of a speech server: one that has OpenAI's routes
// for transcription and speech. Each call is one attempt, and no error holds a secret.
package voice

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/clawgate/clawgate/internal/httpclient"
	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/text"
)

const (
	transcribeTimeout = 180 * time.Second
	speakTimeout      = 240 * time.Second
	readyTimeout      = 3 * time.Second
)

// MaxAudio, in bytes, and MaxInput, in characters, are OpenAI's limits.
const (
	MaxAudio = 25_000_000
	MaxInput = 4096
)

// Config names a speech server. The models and the voice default to OpenAI's.
type Config struct {
	BaseURL            string `json:"base_url"`
	APIKey             string `json:"api_key,omitempty"`
	Proxy              string `json:"proxy,omitempty"`
	TranscriptionModel string `json:"transcription_model,omitempty"`
	SpeechModel        string `json:"speech_model,omitempty"`
	Voice              string `json:"voice,omitempty"`
}

// Validate returns an error that begins with the key at fault.
func (c Config) Validate() error {
	_, err := New(c, secret.Masker{})
	return err
}

// A Client is safe for concurrent use.
type Client struct {
	config Config
	base   *url.URL
	http   *http.Client
	mask   secret.Masker
}

// New returns a client, without using the network.
func New(c Config, mask secret.Masker) (*Client, error) {
	c.APIKey = strings.TrimSpace(c.APIKey)
	base, err := url.Parse(strings.TrimSpace(c.BaseURL))
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New("base_url is not a web address: write it in full, such as http://127.0.0.1:18793/v1")
	case strings.ContainsFunc(c.APIKey, unicode.IsControl):
		return nil, errors.New("api_key has a line break or control character in it: paste it again")
	}
	client, err := httpclient.New(c.Proxy)
	if err != nil {
		return nil, err
	}
	return &Client{config: c, base: base, http: client, mask: mask}, nil
}

// Host returns the part of the server's address that can hold no key.
func (c *Client) Host() string { return c.base.Host }

// A Transcript is what was said. It may have no words, and not every server names the language.
type Transcript struct {
	Text     string `json:"text"`
	Language string `json:"language"`
}

// Transcribe listens to audio in the format that a file's extension stands for.
func (c *Client) Transcribe(ctx context.Context, audio io.Reader, extension string) (Transcript, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writes to a buffer cannot fail. Servers tell the format by the name.
	_ = form.WriteField("model", c.transcriptionModel())
	if c.transcriptionModel() == whisper { // which gives the language only so; OpenAI's other models refuse this format
		_ = form.WriteField("response_format", "verbose_json")
	}
	file, _ := form.CreateFormFile("file", "voice."+extension)
	if err := copyBounded(file, audio); err != nil {
		return Transcript{}, fmt.Errorf("read the audio: %w", err)
	}
	_ = form.Close()
	answer, err := c.call(ctx, transcribeTimeout, http.MethodPost, "transcriptions", form.FormDataContentType(), body.Bytes())
	if err != nil {
		return Transcript{}, err
	}
	var result struct {
		Text     *string `json:"text"`
		Language string  `json:"language"`
	}
	if json.Unmarshal(answer, &result) != nil || result.Text == nil {
		return Transcript{}, errors.New("the server's answer is not a transcription")
	}
	return Transcript{strings.TrimSpace(*result.Text), result.Language}, nil
}

const whisper = "whisper-1"

func (c *Client) transcriptionModel() string { return cmp.Or(c.config.TranscriptionModel, whisper) }
func (c *Client) speechModel() string        { return cmp.Or(c.config.SpeechModel, "tts-1") }
func (c *Client) voice() string              { return cmp.Or(c.config.Voice, "alloy") }

// A Format is one in which speech can be had.
type Format string

// The formats.
const (
	Opus Format = "opus" // in Ogg
	WAV  Format = "wav"
)

// Speak reads out the start of some plain text, up to the limit, in a voice or else the usual one.
func (c *Client) Speak(ctx context.Context, words, voice string, format Format) ([]byte, error) {
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"model": c.speechModel(), "voice": cmp.Or(voice, c.voice()),
		"input": text.Head(words, MaxInput), "response_format": string(format),
	})
	audio, err := c.call(ctx, speakTimeout, http.MethodPost, "speech", "application/json", body)
	container, mark := "Ogg", "OggS"
	if format == WAV {
		container, mark = "WAV", "RIFF"
	}
	if err == nil && !bytes.HasPrefix(audio, []byte(mark)) {
		return nil, fmt.Errorf("the server's answer is not %s audio", container)
	}
	return audio, err
}

// A Status describes a server that answers.
type Status struct {
	Transcription, Speech Model
	// Voice is the usual one. The sidecar has no other, and OpenAI's routes list none.
	Voice string
}

// A Model is ready unless it has a Problem.
type Model struct{ Model, Problem string }

// Status asks the server. Only the sidecar has the route; any other server is ready if it answers that it has not.
func (c *Client) Status(ctx context.Context) (Status, error) {
	answer, err := c.call(ctx, readyTimeout, http.MethodGet, "status", "", nil)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.code == http.StatusNotFound {
		return Status{Model{Model: c.transcriptionModel()}, Model{Model: c.speechModel()}, c.voice()}, nil
	} else if err != nil {
		return Status{}, err
	}
	var status Status
	if json.Unmarshal(answer, &status) != nil {
		return Status{}, errors.New("it does not answer as a speech server does: check voice.base_url")
	}
	for _, m := range []*Model{&status.Transcription, &status.Speech} {
		m.Model, m.Problem = c.quote(m.Model), c.quote(m.Problem)
	}
	status.Voice = status.Speech.Model
	return status, nil
}

// Ready returns why the server or one of its models cannot be used, or nil.
func (c *Client) Ready(ctx context.Context) error {
	status, err := c.Status(ctx)
	if problems := strings.Trim(status.Transcription.Problem+"; "+status.Speech.Problem, "; "); problems != "" {
		return errors.New(problems)
	}
	return err
}

// BadInput reports whether an error is the server's refusal of what it was to hear or say.
func BadInput(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.code == http.StatusBadRequest || refused.code == http.StatusRequestEntityTooLarge)
}

type refusal struct {
	code int
	body string
}

func (r *refusal) Error() string { return fmt.Sprintf("the server answered %d: %s", r.code, r.body) }

// Quoted returns the server's words, which the log leaves out, as they can repeat a reply.
func (r *refusal) Quoted() string { return r.body }

func (c *Client) call(ctx context.Context, limit time.Duration, method, route, mediaType string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath("audio", route).String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New(c.quote(err.Error()))
	}
	if body != nil {
		request.Header.Set("Content-Type", mediaType)
	}
	if c.config.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, errors.New(c.quote(httpclient.WithoutURL(err).Error()))
	}
	defer response.Body.Close()
	var answer bytes.Buffer
	if err := copyBounded(&answer, response.Body); err != nil {
		return nil, fmt.Errorf("read the server's answer: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, &refusal{response.StatusCode, c.quote(answer.String())}
	}
	return answer.Bytes(), nil
}

// quote makes another's words fit for one line of a log or a terminal.
func (c *Client) quote(s string) string { return text.Visible(text.Excerpt(c.mask.Hide(s), 300)) }

func copyBounded(to io.Writer, from io.Reader) error {
	n, err := io.Copy(to, io.LimitReader(from, MaxAudio+1))
	if n > MaxAudio {
		return fmt.Errorf("it is over %d MB", MaxAudio/1_000_000)
	}
	return err
}
