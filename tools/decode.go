package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// decode sets the fields of args from a JSON object. It forgives the slips of
// models whose meaning is clear, and refuses everything else.
func (s signature) decode(object Object, args reflect.Value) error {
	given := make([]any, len(s))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := object[key]
		if value == nil {
			continue
		}
		i := slices.IndexFunc(s, func(p parameter) bool { return slices.Contains(p.spellings, fold(key)) })
		switch {
		case i < 0:
			return fmt.Errorf("it has no parameter %q, only %s", key, s)
		case given[i] != nil && !reflect.DeepEqual(given[i], value):
			return fmt.Errorf("%s is given twice, with different values", s[i].name)
		}
		given[i] = value
	}
	for i, p := range s {
		switch {
		case given[i] == nil && p.required:
			return fmt.Errorf("%s is required", p.name)
		case given[i] == nil, given[i] == "" && !p.required:
			continue
		}
		if err := assign(args.FieldByIndex(p.index), given[i]); err != nil {
			return fmt.Errorf("%s %w", p.name, err)
		}
	}
	return nil
}

// keepVerbatim puts back in object the text of those arrays that s takes as they were written.
func (s signature) keepVerbatim(object Object, arguments string) {
	for key, value := range object {
		if _, isArray := value.([]any); !isArray ||
			!slices.ContainsFunc(s, func(p parameter) bool { return p.verbatim && slices.Contains(p.spellings, fold(key)) }) {
			continue
		}
		var written map[string]json.RawMessage
		_ = json.Unmarshal([]byte(arguments), &arguments) // fails unless they are encoded twice
		_ = json.Unmarshal([]byte(arguments), &written)   // object was parsed from them
		object[key] = string(written[key])
	}
}

func parseObject(arguments string) (Object, error) {
	if strings.TrimSpace(arguments) == "" {
		return nil, nil
	}
	value, err := parseJSON(arguments)
	if encodedTwice, ok := value.(string); ok {
		value, err = parseJSON(encodedTwice)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the arguments end before the JSON does; if they were too long, do the work in smaller calls")
	}
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	object, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	return object, nil
}

// parseJSON keeps numbers as they were written.
func parseJSON(s string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if strings.TrimSpace(s[decoder.InputOffset():]) != "" {
		return nil, errors.New("more text follows the first value")
	}
	return value, nil
}

// assign stores a JSON value in field. Its error continues a sentence that
// starts with the parameter's name.
func assign(field reflect.Value, value any) error {
	if own, ok := reflect.TypeAssert[Value](field.Addr()); ok {
		return own.Set(value)
	}
	switch field.Kind() {
	case reflect.String:
		switch value.(type) {
		case string, json.Number, bool:
			field.SetString(fmt.Sprint(value))
		default:
			return errors.New("must be a string")
		}
	case reflect.Bool:
		b, err := strconv.ParseBool(fmt.Sprint(value))
		if err != nil {
			return errors.New("must be true or false")
		}
		field.SetBool(b)
	case reflect.Int:
		n, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
		if err != nil || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
			return fmt.Errorf("must be a whole number, at most %d", math.MaxInt32)
		}
		field.SetInt(int64(n))
	case reflect.Slice:
		return assignList(field, value)
	case reflect.Map, reflect.Struct:
		return assignObject(field, value)
	default:
		return fmt.Errorf("is of type %s, which tools cannot take", field.Type())
	}
	return nil
}

// Unquoted returns the array or object that a model has sent as a string of JSON, or else value.
func Unquoted(value any) any {
	if encoded, ok := value.(string); ok {
		switch parsed, _ := parseJSON(encoded); parsed.(type) {
		case []any, map[string]any:
			return parsed
		}
	}
	return value
}

func assignObject(field reflect.Value, value any) error {
	object, ok := Unquoted(value).(map[string]any)
	if !ok {
		return errors.New("must be an object")
	}
	if field.Kind() == reflect.Map {
		field.Set(reflect.ValueOf(Object(object)))
	} else if err := signatureOf(field.Type()).decode(object, field); err != nil {
		return fmt.Errorf("is wrong: %w", err)
	}
	return nil
}

func assignList(field reflect.Value, value any) error {
	items, ok := Unquoted(value).([]any)
	if !ok {
		return errors.New("must be an array")
	}
	field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
	for i, item := range items {
		if err := assign(field.Index(i), item); err != nil {
			return fmt.Errorf("item %d %w", i+1, err)
		}
	}
	return nil
}
