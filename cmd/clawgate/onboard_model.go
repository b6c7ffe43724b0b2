package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/internal/config"
	"github.com/clawgate/clawgate/internal/gateway"
)

const (
	listPatience = 15 * time.Second
	// modelsShown is as many as a terminal can hold, beside the question.
	modelsShown = 20
)

// likelyPreset is the one that the model uses, or else the first whose key is in the environment.
func (s *setup) likelyPreset() string {
	all, guessing := llm.Presets(), !s.hasModel && s.model.BaseURL == config.DefaultBaseURL
	i := slices.IndexFunc(all, func(p llm.Preset) bool {
		if guessing {
			return p.Hosted() && os.Getenv(p.Variable) != ""
		}
		return sameHost(p.BaseURL, s.model.BaseURL) || p.Local() && p.Name == s.model.Provider
	})
	switch {
	case i >= 0:
		return all[i].Name
	case guessing:
		return all[0].Name
	}
	return "other"
}

// addressFor returns the model's address if it is that of the preset already, and else the preset's.
func (s *setup) addressFor(p llm.Preset) string {
	if p.Name == s.likelyPreset() && (s.hasModel || s.model.BaseURL != config.DefaultBaseURL) {
		return s.model.BaseURL
	}
	return p.BaseURL
}

// moveTo gives the model an address. One server's key and fields are not for another to see.
func (s *setup) moveTo(p llm.Preset, baseURL string) {
	m := &s.model
	if !sameHost(baseURL, m.BaseURL) {
		m.APIKey, m.Headers, m.Extra, m.Provider, m.ContextWindow, m.MaxOutputTokens = "", nil, nil, "", 0, 0
	}
	if m.BaseURL = baseURL; p.Local() {
		m.Provider, m.ContextWindow = p.Name, cmp.Or(m.ContextWindow, p.Window)
	}
	if p.Hosted() && m.APIKey == "" && sameHost(baseURL, p.BaseURL) && os.Getenv(p.Variable) != "" {
		m.APIKey = "${" + p.Variable + "}"
	}
}

func sameHost(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return a == b || errA == nil && errB == nil && first.Host != "" && first.Host == second.Host
}

// resolveModel resolves a model by itself, so that no fault elsewhere in the file is blamed on it.
func resolveModel(m llm.Config) (config.Config, error) {
	m.Model, m.Fallback = cmp.Or(m.Model, "any"), ""
	return config.Config{Models: map[string]llm.Config{config.MainModel: m}}.Resolve()
}

// checkWith returns a check of the model as it would be with an answer.
func (s *setup) checkWith(change func(m *llm.Config, answer string)) func(string) error {
	return func(answer string) error {
		m := s.model
		change(&m, answer)
		_, err := resolveModel(m)
		return err
	}
}

// chatModels returns those of the server's models that are not plainly for something else.
func (s *setup) chatModels(ctx context.Context) ([]string, error) {
	c, err := resolveModel(s.model)
	if err != nil || s.noTest {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	ids, err := llm.Models(ctx, config.MainModel, c.Models[config.MainModel], c.Masker())
	return slices.DeleteFunc(ids, func(id string) bool {
		return slices.ContainsFunc([]string{"embed", "rerank", "whisper", "transcribe", "tts", "dall-e", "imagen", "gpt-image", "moderation"},
			func(word string) bool { return strings.Contains(id, word) })
	}), err
}

// testModel lets a model pass that can only chat, with a warning.
func (s *setup) testModel(ctx context.Context) error {
	c, err := resolveModel(s.model)
	if err != nil || s.noTest {
		return err
	}
	remark("Trying %s ...", c.Models[config.MainModel].Model)
	switch summary, err := gateway.ProbeModel(ctx, c, config.MainModel); {
	case errors.Is(err, llm.ErrNoTools):
		remark("Warning: %v", err)
	case err != nil:
		return err
	default:
		remark("OK: %s", summary)
	}
	return nil
}

func (s *setup) askModel(ctx context.Context, d dialogue) error {
	all := llm.Presets()
	options := make([]option, len(all))
	for i, p := range all {
		options[i] = option{p.Name, p.Title}
	}
	before, had := s.model, s.hasModel
	err := d.untilItWorks(ctx, func(error) error {
		remark("\nWhere does the model run?")
		i, err := d.choose("Provider", options, s.likelyPreset())
		if err != nil {
			return err
		}
		p := all[i]
		ids, err := s.askServer(ctx, d, p)
		if err != nil {
			return err
		}
		if s.model.Model, err = askModelID(d, ids, s.model.Model); err != nil {
			return err
		}
		if s.hasModel = true; !p.Local() {
			return nil
		}
		return s.askWindow(d)
	}, func() error { return s.testModel(ctx) })
	if errors.Is(err, errSkipped) {
		s.model, s.hasModel, err = before, had, nil
	}
	return err
}

// askServer asks for the address and the key until the server takes them, and returns its models if it lists any.
func (s *setup) askServer(ctx context.Context, d dialogue, p llm.Preset) (ids []string, err error) {
	address, before := s.addressFor(p), s.model.BaseURL
	if p.Local() {
		remark("%s", p.Advice)
	}
	if !p.Hosted() {
		address, err = d.ask(question{text: "Base URL", kept: address, check: func(url string) error {
			_, err := resolveModel(llm.Config{BaseURL: url})
			return err
		}})
		if err != nil {
			return nil, err
		}
	}
	if s.moveTo(p, address); !sameHost(before, address) {
		s.model.Model = ""
	}
	if p.Hosted() && s.model.APIKey == "" {
		remark("Keys are made at %s.", p.KeysAt)
	}
	refused := map[string]bool{}
	for askKey := !p.Local(); ; askKey = true {
		if askKey {
			if err := s.askKey(d, p); err != nil {
				return nil, err
			}
		}
		switch ids, err = s.chatModels(ctx); {
		case err == nil || ctx.Err() != nil:
			return ids, ctx.Err()
		case !errors.Is(err, llm.ErrBadKey) || refused[s.model.APIKey]: // or they insist on it
			remark("Its models could not be listed: %v", err)
			return nil, nil
		case askKey:
			refused[s.model.APIKey] = true
			remark("That does not work: %v", err)
		}
	}
}

func (s *setup) askKey(d dialogue, p llm.Preset) (err error) {
	valid := s.checkWith(func(m *llm.Config, key string) { m.APIKey = key })
	q := question{text: "API key, if it needs one", kept: s.model.APIKey, secret: true, check: valid}
	if p.Hosted() {
		q.text, q.check = "API key", func(key string) error {
			if key == "" {
				return errors.New(p.Title + " needs a key")
			}
			return valid(key)
		}
	}
	s.model.APIKey, err = d.ask(q)
	return err
}

// askModelID takes a number from the list as last shown, or an id. A part of some ids narrows the list to those.
func askModelID(d dialogue, ids []string, kept string) (string, error) {
	for shown := ids; ; {
		if len(shown) == 1 && (kept == "" || len(ids) > 1) {
			kept = shown[0]
		}
		for i, id := range shown[:min(len(shown), modelsShown)] {
			remark("%3d  %s", i+1, id)
		}
		if more := len(shown) - modelsShown; more > 0 {
			remark("     and %d more: type a part of a name to search", more)
		}
		answer, err := d.ask(question{text: "Model", kept: kept, check: func(id string) error {
			if id == "" {
				return errors.New("give the model's id, or its number in the list")
			}
			return nil
		}})
		if n, _ := strconv.Atoi(answer); 1 <= n && n <= min(len(shown), modelsShown) {
			return shown[n-1], err
		}
		matches := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !strings.Contains(strings.ToLower(id), strings.ToLower(answer)) })
		// A server may also take ids that it does not list, such as Ollama's without their tag.
		if err != nil || len(matches) == 0 || answer == kept || slices.Contains(ids, answer) {
			return answer, err
		}
		shown = matches
	}
}

func (s *setup) askWindow(d dialogue) error {
	q := question{text: "Context window that the server runs with, in tokens (Enter if unknown)"}
	if s.model.ContextWindow != 0 {
		q = question{text: "Context window that the server runs with, in tokens", kept: strconv.Itoa(s.model.ContextWindow)}
	}
	valid := s.checkWith(func(m *llm.Config, tokens string) { m.ContextWindow, _ = strconv.Atoi(tokens) })
	q.check = func(tokens string) error {
		if _, err := strconv.Atoi(tokens); err != nil && tokens != "" {
			return errors.New("give a whole number, such as 32768")
		}
		return valid(tokens)
	}
	tokens, err := d.ask(q)
	s.model.ContextWindow, _ = strconv.Atoi(tokens) // none is the default
	return err
}

// modelFlags answer the questions about the model. An empty one keeps what there is.
type modelFlags struct {
	provider, baseURL, apiKey, model string
	window                           int
}

func presetNames() string {
	var names []string
	for _, p := range llm.Presets() {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}

func (f *modelFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "", "the `name` of a preset: "+presetNames())
	flags.StringVar(&f.baseURL, "base-url", "", "the model server's OpenAI-compatible base `URL`, if it is not the preset's")
	flags.StringVar(&f.apiKey, "api-key", "", "its API `key`")
	flags.StringVar(&f.model, "model", "", "the model's `id`; without one, the server's models are listed")
	flags.IntVar(&f.window, "context-window", 0, "the window, in `tokens`, that a local server runs with")
}

func (f modelFlags) apply(ctx context.Context, s *setup) error {
	if f == (modelFlags{}) {
		return nil
	}
	var p llm.Preset
	if f.provider != "" {
		all := llm.Presets()
		i := slices.IndexFunc(all, func(p llm.Preset) bool { return strings.EqualFold(p.Name, f.provider) })
		if i < 0 {
			return fmt.Errorf("--provider %q is none of %s", f.provider, presetNames())
		}
		p, f.baseURL = all[i], cmp.Or(f.baseURL, s.addressFor(all[i]))
	} else {
		f.baseURL = cmp.Or(f.baseURL, s.model.BaseURL)
	}
	s.moveTo(p, f.baseURL)
	m := &s.model
	m.APIKey, m.Model, m.ContextWindow = cmp.Or(f.apiKey, m.APIKey), cmp.Or(f.model, m.Model), cmp.Or(f.window, m.ContextWindow)
	if s.hasModel = true; m.Model == "" {
		switch ids, err := s.chatModels(ctx); {
		case err != nil:
			return fmt.Errorf("--model is missing, and the server's models could not be listed: %w", err)
		case len(ids) == 0:
			return errors.New("--model is missing: give the provider's id for the model")
		case len(ids) > 1:
			return fmt.Errorf("--model is missing: give one of %s", strings.Join(ids, ", "))
		default:
			m.Model = ids[0]
		}
	}
	if _, err := resolveModel(*m); err != nil {
		return err
	}
	return orSkip(s.testModel(ctx))
}

// orSkip adds to a live test's failure the way round it.
func orSkip(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w. --no-test saves it untried", err)
}
