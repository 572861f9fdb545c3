package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errNotAnObject = errors.New("its arguments are not a JSON object")

// readArguments returns the members of a JSON object in their order, as text,
// and those values again that are lists or objects. A null counts as absent.
func readArguments(object []byte) (attrs []Attr, nested []string, err error) {
	// Some models put the object into a string, as providers' APIs do.
	var quoted string
	if object = bytes.TrimSpace(object); bytes.HasPrefix(object, []byte(`"`)) && json.Unmarshal(object, &quoted) == nil {
		object = []byte(strings.TrimSpace(quoted))
	}
	if len(object) == 0 || string(object) == "null" {
		return nil, nil, nil
	}
	if err := checkJSON(object); err != nil {
		return nil, nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil, nil, errNotAnObject
	}
	for decoder.More() {
		var raw json.RawMessage
		key, _ := decoder.Token() // the object is known to be valid
		decoder.Decode(&raw)
		value, present := plainValue(string(raw))
		if raw[0] == '{' || raw[0] == '[' {
			nested = append(nested, value)
		}
		if present {
			if attrs, err = addArgument(attrs, key.(string), value); err != nil {
				return nil, nil, err
			}
		}
	}
	return attrs, nested, nil
}

// checkJSON says what is wrong with a text, and where.
func checkJSON(text []byte) error {
	if json.Valid(text) {
		return nil
	}
	err := json.Unmarshal(text, new(json.RawMessage))
	if place, ok := errors.AsType[*json.SyntaxError](err); ok {
		near := text[max(place.Offset-30, 0):place.Offset]
		return fmt.Errorf("its JSON is broken: %w, at the end of %q", err, near)
	}
	return fmt.Errorf("its JSON is broken: %w", err)
}

// plainValue unquotes a JSON string, and leaves any other value as it is.
func plainValue(raw string) (value string, present bool) {
	if strings.HasPrefix(raw, `"`) && json.Unmarshal([]byte(raw), &value) == nil {
		return value, true
	}
	return raw, raw != "null"
}

func addArgument(attrs []Attr, name, value string) ([]Attr, error) {
	name = strings.ToLower(name)
	switch i := slices.IndexFunc(attrs, func(attr Attr) bool { return attr.Name == name }); {
	case i >= 0 && attrs[i].Value != value:
		return nil, fmt.Errorf("it gives %.64s twice, with different values", name)
	case i >= 0:
		return attrs, nil
	case len(attrs) == maxAttrs:
		return nil, fmt.Errorf("it has more than %d arguments", maxAttrs)
	}
	return append(attrs, Attr{name, value}), nil
}
