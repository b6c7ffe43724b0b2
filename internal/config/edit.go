package config

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/clawgate/clawgate/internal/secret"
	"github.com/clawgate/clawgate/internal/strictjson"
)

// A Key is the names that lead to a setting. The empty one is the whole file.
type Key []string

// ParseKey reads names between dots. One that has a dot of its own stands in double quotes.
func ParseKey(written string) (Key, error) {
	if strings.ContainsAny(written, "\r\n\uFFFD") { // the last also stands for invalid bytes
		return nil, errors.New("a key must be one line of UTF-8; check the terminal's encoding")
	}
	names := csv.NewReader(strings.NewReader(written))
	names.Comma = '.'
	key, err := names.Read()
	if err != nil {
		return nil, errors.New(`a key is names between dots, such as models.main.model; a name that has a dot stands in double quotes`)
	}
	return key, nil
}

func (k Key) String() string { return strings.Join(k, ".") }

// typed returns the key as the file spells it, and the type of its value.
func (k Key) typed() (Key, reflect.Type, error) {
	return strictjson.Find(reflect.TypeFor[Config](), k)
}

// A Change gives a setting a value, or with none removes it. Text that
// is just as [Get] showed it, with a secret masked, keeps that secret.
type Change struct {
	Key   Key             `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Typed returns the change that gives a setting what a person typed: text as it is, and any other value as JSON.
func Typed(key Key, typed string) (Change, error) {
	key, t, err := key.typed()
	if err != nil {
		return Change{}, err
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Bool { // True is plain enough
		typed = strings.ToLower(typed)
	}
	if t.Kind() != reflect.String && json.Valid([]byte(typed)) {
		return Change{key, json.RawMessage(typed)}, nil
	}
	quoted, err := json.Marshal(typed)
	return Change{key, quoted}, err
}

// Get returns a setting as a data directory's file has it, with secrets masked, or nil if it is not there.
func Get(dir string, key Key) (any, error) {
	key, _, err := key.typed()
	if err != nil {
		return nil, err
	}
	c, err := Read(dir)
	if err != nil {
		return nil, err
	}
	tree, err := treeOf(c)
	return at(mapText("", tree, c.hider()), key), err
}

// Changed returns a data directory's settings after some changes, as they are to
// be written and as they would be in force, if they are valid. It writes nothing.
func Changed(dir string, changes ...Change) (written, resolved Config, err error) {
	if written, err = Read(dir); err != nil {
		return written, resolved, err
	}
	if written, err = written.with(changes); err != nil {
		return written, resolved, err
	}
	resolved, err = written.inForce()
	return written, resolved, err
}

func (c Config) with(changes []Change) (Config, error) {
	tree, err := treeOf(c)
	if err != nil {
		return c, err
	}
	hide, shown := c.hider(), map[[2]string]string{}
	mapText("", tree, func(path, text string) string {
		place := [2]string{path, hide(path, text)}
		if other, twice := shown[place]; twice && other != text { // two items of a list that look alike
			shown[place] = ""
		} else {
			shown[place] = text
		}
		return text
	})
	for _, change := range changes {
		key, _, err := change.Key.typed()
		if err != nil {
			return c, err
		}
		var value any
		if len(change.Value) > 0 {
			if value, err = treeOf(change.Value); err != nil {
				return c, fmt.Errorf("%s is not valid JSON", key)
			}
		}
		value = mapText(key.String(), value, func(path, text string) string {
			if strings.Contains(text, secret.Mask) {
				if text = shown[[2]string{path, text}]; text == "" {
					err = cmp.Or(err, fmt.Errorf("%s holds %s in place of a secret: give it in full", path, secret.Mask))
				}
			}
			return text
		})
		if tree = with(tree, key, value); err != nil {
			return c, err
		}
	}
	data, err := json.Marshal(tree)
	if err != nil {
		return c, err
	}
	c, err = parse(data)
	if onLine, ok := errors.AsType[*strictjson.Error](err); ok { // of a text that nobody sees
		err = onLine.Err
	}
	return c, err
}

// hider returns what masks the secrets in the text at a path of settings that are not resolved. A variable's name is no secret.
func (c Config) hider() func(path, text string) string {
	for _, block := range []MCPBlock{c.MCPServers, c.Servers} {
		for _, written := range block {
			var entry mcpEntry
			_, _ = strictjson.DecodeKnown(written, &entry) // the file was read, so it has been checked
			server, _ := entry.resolve(c.Channels)         // which knows its secrets even if it is faulty
			c.MCP = append(c.MCP, server)
		}
	}
	mask, variable := c.Masker(), regexp.MustCompile(`^(\w+ )?\$\{[\w:]+\}$`)
	return func(path, text string) string {
		switch name := path[strings.LastIndex(path, ".")+1:]; {
		case text == "" || variable.MatchString(text):
			return text
		case namesSecret(name): // however short it is
			return secret.Mask
		}
		return mask.Hide(text)
	}
}
