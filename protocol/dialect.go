package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Dialect is a way to write calls and to frame their results. A parser reads
// all of them, unless it is told otherwise. The zero Dialect is Tags.
type Dialect string

// The dialects, and who is trained on them.
const (
	Tags     Dialect = "tags"     // <name key="value">body</name>
	Function Dialect = "function" // <function=name>: Qwen3-Coder, Seed-OSS, OpenHands
	Hermes   Dialect = "hermes"   // JSON in <tool_call>: Hermes, Qwen2.5, Qwen3
	GLM      Dialect = "glm"      // <arg_key> and <arg_value> in <tool_call>
	Invoke   Dialect = "invoke"   // <invoke name="name">: Claude, MiniMax, DeepSeek
	Native   Dialect = "native"   // JSON arguments beside the text, as in a provider's API
)

// A manner is how one dialect is written.
type manner struct {
	// write returns a call. An argument's value is JSON if isTyped says so.
	write   func(tool string, arguments []Attr, isTyped func(name string) bool) string
	results framing
}

var manners = map[Dialect]manner{
	Function: {writeFunction, toolResponses},
	Hermes:   {writeHermes, toolResponses},
	GLM:      {writeGLM, toolResponses},
	Invoke:   {writeInvoke, functionResults},
	Native:   {writeNative, toolResponses},
}

func writeNative(_ string, arguments []Attr, isTyped func(string) bool) string {
	return writeJSON(arguments, isTyped)
}

// Example returns a tag's example in the dialect.
func (d Dialect) Example(tag Tag) string {
	manner, foreign := manners[d]
	if !foreign {
		return tag.Example
	}
	var arguments []Attr
	parser := NewParser(Syntax{Tags: []Tag{tag}}, func(token Token) {
		if token.Kind != CallToken || arguments != nil {
			return
		}
		if arguments = slices.Clone(token.Call.Attrs); token.Call.Body != "" {
			arguments = append(arguments, Attr{tag.Body, token.Call.Body})
		}
	})
	parser.Write([]byte(tag.Example))
	parser.Close()
	return manner.write(tag.Name, arguments, func(name string) bool { return slices.Contains(tag.Typed, name) })
}

// reads reports whether calls in a dialect count.
func (s *Syntax) reads(d Dialect) bool { return !s.OnlyDialect || d == cmp.Or(s.Dialect, Tags) }

// Resolve takes a call that is only a name and arguments, in Arguments or in
// Attrs, to the call that the tool's own tag would give. The error says why the
// call is invalid. A call without a Tool is the model's way to say that it is done.
func (s Syntax) Resolve(call Call) (resolved Call, err error) {
	var nested []string
	if call.Arguments != nil {
		if call.Attrs, nested, err = readArguments(call.Arguments); err != nil {
			return call, err
		}
	}
	if s.Translate != nil {
		if resolved, err = s.Translate(call); err != nil {
			return call, err
		}
		call = resolved
	}
	tag := s.findTag(call.Tool)
	if tag == nil {
		if s.Translate == nil {
			err = fmt.Errorf("there is no such tool. The tools are %s", s.toolNames())
		}
		return call, err
	}
	call.Tool = tag.Name
	return tag.takeBody(call, nested)
}

func (s *Syntax) findTag(name string) *Tag {
	name = strings.ToLower(name)
	for i := range s.Tags {
		if tag := &s.Tags[i]; !tag.Withheld && (tag.Name == name || slices.Contains(tag.Aliases, name)) {
			return tag
		}
	}
	return nil
}

func (s *Syntax) toolNames() string {
	var names []string
	for _, tag := range s.Tags {
		if !tag.Withheld {
			names = append(names, tag.Name)
		}
	}
	return strings.Join(names, ", ")
}

// takeBody moves the body out of a call's attributes. nested has the values
// that were JSON lists or objects, which no parameter takes.
func (t *Tag) takeBody(call Call, nested []string) (Call, error) {
	attrs, hasBody := call.Attrs, false
	call.Attrs = nil
	for _, attr := range attrs {
		isBody := t.Body != "" && attr.Name == t.Body
		switch {
		case slices.Contains(nested, attr.Value) && (isBody || slices.Contains(t.Params, attr.Name)):
			return call, fmt.Errorf("%s is a list or an object, and has to be a string, a number or a boolean", attr.Name)
		case isBody:
			call.Body, hasBody = attr.Value, true
		default:
			call.Attrs = append(call.Attrs, attr)
		}
	}
	if t.Body != "" && !hasBody && !t.BodyOptional {
		return call, fmt.Errorf("%s is missing", t.Body)
	}
	return call, nil
}
