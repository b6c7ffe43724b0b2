package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse reads the text of a file. Its errors give the line, and never a value, which may be a secret.
func parse(data []byte) (c Config, _ error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return c, err
	}
	if len(bytes.TrimSpace(data)) == 0 { // more likely cut short than meant
		return c, errors.New("the file is empty: restore it, or delete it to start afresh")
	}
	at := func(offset int64, err error) error {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:max(offset-1, 0)], []byte("\n")), err)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return c, at(syntax.Offset, fmt.Errorf("this is not valid JSON, which allows no comments, curly quotes or trailing commas: %w", syntax))
	}
	keys := newDecoder(data)
	if err := check(keys, "", reflect.TypeFor[Config]()); err != nil {
		return c, at(keys.InputOffset(), err)
	}
	err = newDecoder(data).Decode(&c)
	return c, err
}

func newDecoder(data []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d
}

// check reads one value, and refuses a key that t lacks or that is given twice, and
// a value of the wrong type. The json package would not say where, or not refuse.
func check(d *json.Decoder, path string, t reflect.Type) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		if d.Decode(reflect.New(t).Interface()) != nil {
			return fmt.Errorf("%s must be %s", path, describe(t))
		}
		return nil
	}
	switch first, err := d.Token(); {
	case err != nil || first == nil:
		return err
	case first != json.Delim('{'):
		return fmt.Errorf("%s must be an object in braces", cmp.Or(path, "the file"))
	}
	for seen := map[string]bool{}; d.More(); {
		token, err := d.Token()
		if err != nil {
			return err
		}
		key := token.(string)
		member, err := memberOf(t, key)
		if err != nil {
			return fmt.Errorf("%s %w", join(path, key), err)
		}
		if t.Kind() == reflect.Struct {
			key = strings.ToLower(key)
		}
		if seen[key] {
			return fmt.Errorf("%s is given twice: keep one", join(path, key))
		}
		seen[key] = true
		if err := check(d, join(path, key), member); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// memberOf returns the type of what a key names. Like the json package, it ignores case.
func memberOf(t reflect.Type, key string) (reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	var known []string
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		if strings.EqualFold(name, key) {
			return field.Type, nil
		}
		known = append(known, name)
	}
	return nil, fmt.Errorf("is not a setting; the settings here are %s", strings.Join(known, ", "))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int:
		return "a whole number, without quotes"
	case reflect.Float64:
		return "a number, without quotes"
	case reflect.Slice:
		return `a list such as ["a", "b"]`
	default:
		return "text in quotes"
	}
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
