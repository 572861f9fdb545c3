package handlers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagrun/tagrun/protocol"
)

// This file serves calls that come as a JSON object of arguments.

// withArguments turns a call's JSON arguments into its attributes and body.
func (t Tool) withArguments(call protocol.Call) (protocol.Call, error) {
	var values map[string]json.RawMessage
	if len(bytes.TrimSpace(call.Arguments)) > 0 && json.Unmarshal(call.Arguments, &values) != nil {
		return call, errors.New("its arguments are not a JSON object")
	}
	hasBody := false
	for _, name := range slices.Sorted(maps.Keys(values)) {
		raw, text := values[name], string(values[name])
		switch {
		case text == "null":
			continue
		case raw[0] == '{' || raw[0] == '[':
			return call, fmt.Errorf("%.40q is not a string, a number or a boolean", name)
		case raw[0] == '"':
			json.Unmarshal(raw, &text) // raw is known to be valid
		}
		if name == t.Body {
			call.Body, hasBody = text, true
		} else {
			call.Attrs = append(call.Attrs, protocol.Attr{Name: strings.ToLower(name), Value: text})
		}
	}
	if t.Body != "" && !hasBody {
		return call, fmt.Errorf("%s is missing", t.Body)
	}
	return call, nil
}

// exampleCall reads the tool's example as the parser would.
func (t Tool) exampleCall() (call protocol.Call) {
	parser := protocol.NewParser(protocol.Syntax{Tags: []protocol.Tag{t.tag()}}, func(token protocol.Token) {
		if token.Kind == protocol.CallToken {
			call = *token.Call
		}
	})
	parser.Write([]byte(t.example()))
	parser.Close()
	return call
}

// argumentsOf returns a call's arguments as the JSON object that the schema asks for.
func (t Tool) argumentsOf(call protocol.Call) string {
	values := map[string]any{}
	for _, attr := range call.Attrs {
		values[attr.Name] = attr.Value
		isTyped := func(p Param) bool { return p.isCalled(attr.Name) && p.Type != Text && p.Type != Pattern }
		if slices.ContainsFunc(t.Params, isTyped) && json.Valid([]byte(attr.Value)) {
			values[attr.Name] = json.RawMessage(attr.Value)
		}
	}
	if t.Body != "" {
		values[t.Body] = call.Body
	}
	text, _ := json.Marshal(values) // strings and valid JSON always marshal
	return string(text)
}
