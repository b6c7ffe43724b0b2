// Package strictjson reads and writes the JSON files that people edit. Unlike the json
// package, it refuses a key that is unknown or given twice, and says where a
// mistake is. Its errors never quote a value, which may be a secret.
package strictjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEmpty says that a file holds nothing but white space.
var ErrEmpty = errors.New("the file is empty")

// An Error is a mistake on a line. It unwraps to the mistake alone, for a
// caller whose text was only a part of a file.
type Error struct {
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Decode reads UTF-8, or text with a byte order mark, into a pointer to a struct.
// Only fields with a name in their json tag are keys, and their case is ignored.
func Decode(data []byte, into any) error { return new(checker).decode(data, into) }

// DecodeKnown is [Decode], but passes over unknown keys and returns their paths.
func DecodeKnown(data []byte, into any) (unknown []string, _ error) {
	c := checker{lenient: true}
	err := c.decode(data, into)
	return c.unknown, err
}

type checker struct {
	*json.Decoder
	lenient bool
	unknown []string
}

func (c *checker) decode(data []byte, into any) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return ErrEmpty
	}
	at := func(end int64, err error) error {
		return &Error{1 + bytes.Count(data[:max(end-1, 0)], []byte("\n")), err}
	}
	if i := bytes.IndexRune(data, utf8.RuneError); i >= 0 {
		return at(int64(i+1), errors.New("this is not UTF-8: save the file in that encoding"))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return at(syntax.Offset, fmt.Errorf("this is not valid JSON, which allows no comments, curly quotes or trailing commas: %w", syntax))
	}
	c.Decoder = NewDecoder(data)
	if err := c.check("", reflect.TypeOf(into)); err != nil {
		return at(c.InputOffset(), err)
	}
	return NewDecoder(data).Decode(into)
}

// NewDecoder returns a plain decoder that keeps numbers as they were written.
func NewDecoder(data []byte) *json.Decoder {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	return d
}

// check reads one value that is meant for a t.
func (c *checker) check(path string, t reflect.Type) error {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct && t.Kind() != reflect.Map {
		if c.Decode(reflect.New(t).Interface()) != nil {
			return fmt.Errorf("%s must be %s", path, describe(t))
		}
		return nil
	}
	switch first, err := c.Token(); {
	case err != nil || first == nil:
		return err
	case first != json.Delim('{'):
		return fmt.Errorf("%s must be an object in braces", cmp.Or(path, "this"))
	}
	for seen := map[string]bool{}; c.More(); {
		token, err := c.Token()
		if err != nil {
			return err
		}
		key, member, err := memberOf(t, token.(string))
		switch {
		case err != nil && !c.lenient:
			return fmt.Errorf("%s %w", Join(path, key), err)
		case err != nil:
			c.unknown, member = append(c.unknown, Join(path, key)), reflect.TypeFor[json.RawMessage]()
		case seen[key]:
			return fmt.Errorf("%s is given twice: keep one", Join(path, key))
		}
		seen[key] = true
		if err := c.check(Join(path, key), member); err != nil {
			return err
		}
	}
	_, err := c.Token()
	return err
}

// Find follows some names from a t, and returns their proper spelling and the type that they lead to.
// Within a value that has no type of its own, any name is right.
func Find(t reflect.Type, names []string) (spelt []string, _ reflect.Type, err error) {
	for _, name := range names {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch {
		case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
			name, t, err = memberOf(t, name)
		case t.Kind() != reflect.Interface && t != reflect.TypeFor[json.RawMessage]():
			err = fmt.Errorf("is not a setting, since %s is %s", strings.Join(spelt, "."), describe(t))
		}
		if spelt = append(spelt, name); err != nil {
			return nil, nil, fmt.Errorf("%s %w", strings.Join(spelt, "."), err)
		}
	}
	return spelt, t, nil
}

// memberOf returns the proper spelling of a key, and the type of what it names.
func memberOf(t reflect.Type, key string) (string, reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return key, t.Elem(), nil
	}
	var known []string
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if strings.EqualFold(name, key) {
			return name, field.Type, nil
		}
		known = append(known, name)
	}
	return key, nil, fmt.Errorf("is not a setting; the settings here are %s", strings.Join(known, ", "))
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
		return "a list in square brackets, with any text in quotes"
	default:
		return "text in quotes"
	}
}

// Join returns the path of a key in the object at path, as errors spell it.
func Join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
