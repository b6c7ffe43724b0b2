package settings

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/clawgate/clawgate/console/web"
	"github.com/clawgate/clawgate/internal/secret"
)

// A form edits the object at a key. The schema says which settings that has, and of what
// kind; fields only give them words and an order, so one that they leave out still has a control.
type form struct {
	key    []string
	fields []field
	// only says that the object's other settings belong to other forms.
	only bool
}

type field struct {
	// name is the key within the form's object.
	name string
	// label and hint are phrases, and usual is the default or an example.
	label, hint, usual string
	traits
	choices []string
	slider  *slider
	// when names the transport, of an MCP server, that the field is for.
	when string
}

type traits uint8

const (
	required  traits = 1 << iota
	hidden           // it holds a secret
	recipient        // it names the server to which the secrets go
	advanced
	onByDefault
	verbatim // a list's items may hold commas
	ifSet    // another spelling of a setting, which shows only where the file has it
)

type slider struct{ Min, Max, Step float64 }

// A control is a field as a page shows it.
type control struct {
	Name, Label, Hint, Usual, Value, When string
	Kind                                  kind
	Required, Secret                      bool
	Choices                               []string
	Slider                                *slider
}

// A sheet is a form as a page shows it.
type sheet struct{ Basic, Advanced []control }

// schemaAt returns nil for a key that is no setting.
func (v visit) schemaAt(key []string) *jsonschema.Schema {
	s := v.schema
	for _, name := range key {
		switch {
		case s == nil:
		case len(s.Properties) > 0:
			s = s.Properties[name]
		default: // a map
			s = s.AdditionalProperties
		}
	}
	return s
}

func (f form) keyOf(field field) []string {
	return append(slices.Clip(f.key), strings.Split(field.name, ".")...)
}

// fieldsOf returns the form's fields that are settings, and then the settings that it has no words for.
func (v visit) fieldsOf(f form) []field {
	all := slices.DeleteFunc(slices.Clone(f.fields), func(x field) bool { return v.schemaAt(f.keyOf(x)) == nil })
	if f.only {
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(v.schemaAt(f.key).Properties)) {
		if !slices.ContainsFunc(all, func(x field) bool { return x.name == name || strings.HasPrefix(x.name, name+".") }) {
			all = append(all, field{name: name, traits: advanced})
		}
	}
	return all
}

func (v visit) sheet(f form) (s sheet) {
	for _, x := range v.fieldsOf(f) {
		key := f.keyOf(x)
		value, k := v.at(key...), kindOf(v.schemaAt(key))
		if x.traits&ifSet != 0 && value == nil {
			continue
		}
		c := control{
			Name: x.name, Label: cmp.Or(v.Say(x.label), x.name), Hint: v.Say(x.hint), Usual: x.usual, When: x.when,
			Value: k.show(value, x), Kind: k, Required: x.traits&required != 0, Choices: x.choices, Slider: x.slider,
		}
		c.Secret = x.traits&hidden != 0 && !strings.HasPrefix(c.Value, "${")
		if c.Choices != nil && !slices.Contains(c.Choices, c.Value) {
			c.Choices = append(slices.Clip(c.Choices), c.Value)
		}
		if x.traits&advanced != 0 {
			s.Advanced = append(s.Advanced, c)
		} else {
			s.Basic = append(s.Basic, c)
		}
	}
	return s
}

// changes returns those that were made in a form. Each control comes with what it first showed, so a setting
// that was left alone keeps its spelling, its secret, and any value that it has been given meanwhile.
func (v visit) changes(f form) (changes []Change, _ error) {
	if v.at(f.key...) == nil && len(f.key) > 0 {
		changes = append(changes, Change{f.key, json.RawMessage("{}")})
	}
	for _, x := range v.fieldsOf(f) {
		typed, key := v.Field(x.name), f.keyOf(x)
		if typed == v.Field("was."+x.name) {
			continue
		}
		value, err := kindOf(v.schemaAt(key)).read(v.Language, typed, x)
		if err != nil {
			return nil, web.Invalid(x.name, err.Error())
		}
		change := Change{Key: key}
		if value != nil {
			change.Value, _ = json.Marshal(value) // read has checked it
		}
		changes = append(changes, change)
	}
	return changes, v.confirmMove(f)
}

// confirmMove asks before a secret that was given for one server goes to another, be it only in a test.
func (v visit) confirmMove(f form) error {
	hostIn := func(name string) string {
		if address, err := url.Parse(v.Field(name)); err == nil && address.Host != "" {
			return strings.ToLower(address.Host)
		}
		return v.Field(name)
	}
	var to string
	var kept bool
	for _, x := range v.fieldsOf(f) {
		switch {
		case x.traits&recipient != 0 && hostIn(x.name) != hostIn("was."+x.name):
			to = cmp.Or(to, hostIn(x.name))
		case x.traits&hidden != 0, x.name == "headers":
			kept = kept || keepsSecret(v.Field("was."+x.name), v.Field(x.name))
		}
	}
	if to == "" || !kept {
		return nil
	}
	return v.Confirm(v.Say("This now leads to another server, %s. Send it the key or the headers that are stored here?", to), v.Say("Send"))
}

// keepsSecret reports whether a control still holds any of what was stored: of several headers, one is enough.
func keepsSecret(was, typed string) bool {
	lines := strings.Split(typed, "\n")
	return strings.Contains(typed, secret.Mask) ||
		slices.ContainsFunc(strings.Split(was, "\n"), func(line string) bool { return line != "" && slices.Contains(lines, line) })
}

// fieldAt returns the field of a form whose key an error of the settings begins with, and what it says of that.
func (v visit) fieldAt(f form, err error) (name, message string) {
	for _, x := range v.fieldsOf(f) {
		if regexp.MustCompile(`^(each of )?` + regexp.QuoteMeta(strings.ToValidUTF8(strings.Join(f.keyOf(x), "."), "")) + `\b`).MatchString(err.Error()) {
			return x.name, strings.TrimPrefix(err.Error(), strings.Join(f.key, ".")+".")
		}
	}
	return "", err.Error()
}

func (v visit) blame(f form, err error) error { return web.Invalid(v.fieldAt(f, err)) }

// found answers a live test. Settings that are not even valid are refused beside their field.
func (v visit) found(f form, result finding) error {
	if result.Problem != nil {
		if name, message := v.fieldAt(f, result.Problem); name != "" {
			return web.Invalid(name, message)
		}
	}
	return v.Fragment("finding", result)
}

// entryName returns the name of the entry that a form is for: the one that is edited, or else a new one's.
func (v visit) entryName(exists func(name string) bool) (string, error) {
	if name := v.PostFormValue("entry"); name != "" {
		if !exists(name) {
			return "", v.NotFound()
		}
		return name, nil
	}
	name, err := v.Required("name", 64)
	switch {
	case err != nil:
		return "", err
	case !regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`).MatchString(name):
		return "", web.Invalid("name", v.Say("Use letters, digits, - and _."))
	case exists(name):
		return "", web.Invalid("name", v.Say("This name is taken."))
	}
	return name, nil
}
