package handlers

import (
	"encoding/json"

	"github.com/tagrun/tagrun/protocol"
)

var jsonTypes = [...]string{
	Text:    "string",
	Bool:    "boolean",
	Int:     "integer",
	Seconds: "number",
	Pattern: "string",
	Number:  "number",
}

type property struct {
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
}

type schema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

// Declaration returns the tool for a model that calls tools in JSON.
func (t Tool) Declaration() protocol.Declaration {
	s := schema{Type: "object", Properties: map[string]property{}}
	if t.Body != "" {
		s.Properties[t.Body] = property{Type: "string", Description: "the " + t.Body + ", as plain text"}
	}
	if t.Body != "" && !t.BodyOptional {
		s.Required = append(s.Required, t.Body)
	}
	for _, param := range t.Params {
		s.Properties[param.Name] = property{jsonTypes[param.Type], param.Doc, param.Choices}
		if param.Required {
			s.Required = append(s.Required, param.Name)
		}
	}
	parameters, _ := json.Marshal(s) // strings always marshal
	return protocol.Declaration{Name: t.Name, Description: t.Doc, Parameters: parameters}
}
