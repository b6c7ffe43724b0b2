package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/clawgate/clawgate/agent/llm"
	"github.com/clawgate/clawgate/agent/memory"
	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/locale"
)

const mainModel = "main"

func embeds(name string) bool { return strings.HasPrefix(name, memory.DefaultEmbedding) }

func proxyField() field {
	return field{name: "proxy", label: locale.Phrase("Proxy"), usual: "socks5://127.0.0.1:1080", traits: advanced}
}

func keyField() field {
	return field{name: "api_key", label: locale.Phrase("API key"), hint: locale.Phrase("Or ${NAME}, for an environment variable. A local server needs none."), traits: hidden}
}

func (v visit) modelForm(name string) form {
	fallbacks := []string{""}
	for _, other := range slices.Sorted(maps.Keys(v.object("models"))) {
		if other != name && !embeds(other) {
			fallbacks = append(fallbacks, other)
		}
	}
	f := form{key: []string{"models", name}, only: embeds(name), fields: []field{
		{name: "base_url", label: locale.Phrase("Address"), hint: locale.Phrase("Any server with OpenAI's API."), usual: "https://api.openai.com/v1", traits: required | recipient},
		keyField(),
		{name: "model", label: locale.Phrase("Model id"), traits: required},
		{name: "timeout_seconds", label: locale.Phrase("Timeout, in seconds"), usual: "300", traits: advanced},
		proxyField(),
		{name: "headers", label: locale.Phrase("Headers"), usual: "X-Title=Clawgate", traits: advanced},
		{name: "extra", label: locale.Phrase("Extra fields of each request"), usual: `{"top_p": 0.9}`, traits: advanced},
	}}
	if !embeds(name) {
		usual := modelDefaults(func(key string) string { return line.show(v.at("models", name, key), field{}) })
		f.fields = slices.Insert(f.fields, 3, []field{
			{name: "temperature", label: locale.Phrase("Temperature"), usual: "0.7", slider: &slider{0, 2, 0.05}},
			{name: "max_output_tokens", label: locale.Phrase("Max output tokens"), usual: usual["max_output_tokens"], slider: &slider{1 << 10, 32 << 10, 1 << 10}},
			{name: "context_window", label: locale.Phrase("Context window"), hint: locale.Phrase("In tokens."), usual: usual["context_window"]},
			{name: "fallback", label: locale.Phrase("Fallback"), hint: locale.Phrase("Takes over when this one keeps failing."), choices: fallbacks},
			{name: "vision", label: locale.Phrase("It can see images")},
			{name: "stream", label: locale.Phrase("Stream its answers"), traits: advanced | onByDefault},
			{name: "provider", label: locale.Phrase("Dialect"), hint: locale.Phrase("The provider's name, where the address does not give it away."), traits: advanced},
		}...)
	}
	return f
}

// modelDefaults returns those that depend on a model's other settings, by the names of their fields.
func modelDefaults(setting func(key string) string) map[string]string {
	c := llm.Config{BaseURL: setting("base_url"), Provider: setting("provider")}
	c.ContextWindow, _ = strconv.Atoi(setting("context_window")) // anything else means the default
	window, outputCap := c.Defaults()
	return map[string]string{"context_window": strconv.Itoa(window), "max_output_tokens": strconv.Itoa(outputCap)}
}

func (v visit) hasModel(name string) bool { return v.at("models", name) != nil }

func models(v visit) error {
	type row struct {
		Name, Model, Host, Fallback string
		Vision, Embeds              bool
	}
	var rows []row
	for _, name := range slices.Sorted(maps.Keys(v.object("models"))) {
		text := func(key string) string { return line.show(v.at("models", name, key), field{}) }
		r := row{name, text("model"), text("base_url"), text("fallback"), text("vision") == "true", embeds(name)}
		if address, err := url.Parse(r.Host); err == nil {
			r.Host = cmp.Or(address.Host, r.Host)
		}
		if name == mainModel {
			rows = slices.Insert(rows, 0, r)
		} else {
			rows = append(rows, r)
		}
	}
	return v.Page(v.Say("Models"), "models", map[string]any{
		"Rows": rows, "HasAuxiliary": v.hasModel("auxiliary"), "HasEmbedding": v.hasModel(memory.DefaultEmbedding),
	})
}

func editModel(v visit) error {
	name, first := v.FormValue("name"), !v.hasModel(mainModel)
	if first {
		name = mainModel
	}
	return v.Page(v.Say("Models"), "model", map[string]any{
		"Name": name, "Exists": v.hasModel(name), "First": first, "Sheet": v.sheet(v.modelForm(name)), "Presets": llm.Presets(),
	})
}

func saveModel(v visit) error {
	name, err := v.entryName(v.hasModel)
	if err != nil {
		return err
	}
	return v.save(v.modelForm(name), "/models")
}

func (v visit) modelChanges() (name string, _ form, _ []Change, err error) {
	if name, err = v.entryName(v.hasModel); err != nil {
		return "", form{}, nil, err
	}
	f := v.modelForm(name)
	changes, err := v.changes(f)
	return name, f, changes, err
}

func testModel(v visit) error {
	name, f, changes, err := v.modelChanges()
	if err != nil {
		return err
	}
	summary, err := v.gateway.TryModel(v.Context(), name, changes)
	if errors.Is(err, llm.ErrNoTools) {
		return v.found(f, finding{Warnings: []string{err.Error()}})
	}
	return v.found(f, finding{Summary: summary, Problem: err})
}

func offeredModels(v visit) error {
	name, f, changes, err := v.modelChanges()
	if err != nil {
		return err
	}
	notYetChosen := Change{f.keyOf(field{name: "model"}), json.RawMessage(`"any"`)}
	ids, err := v.gateway.ListModels(v.Context(), name, append(changes, notYetChosen))
	if err != nil {
		if name, message := v.fieldAt(f, err); name != "" {
			return web.Invalid(name, message)
		}
		return v.Fragment("unlisted", err)
	}
	return v.Fragment("offered", ids)
}

func deleteModel(v visit) error {
	name := v.PostFormValue("entry")
	question := v.Say("Remove the model %s?", name)
	if users := v.gateway.UsersOf(name); len(users) > 0 {
		question += " " + v.Say("These agents use it: %s.", strings.Join(users, ", "))
	}
	return v.remove([]string{"models", name}, question, "/models")
}
