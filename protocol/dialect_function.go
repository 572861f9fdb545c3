package protocol

import (
	"regexp"
	"strings"
)

// <tool_call>
// <function=NAME>
// <parameter=KEY>
// VALUE
// </parameter>
// </function>
// </tool_call>

const functionName = "function"

var functionForm = &form{dialect: Function}

func init() {
	functionForm.open = openFunction
	functionForm.list = &argumentList{
		readKey: readFunctionKey, closer: "parameter", value: unframe, needsNoEnd: true,
		keyPattern:  regexp.MustCompile(`(?i)<parameter=([^<>]*)>`),
		callPattern: regexp.MustCompile(`(?i)<function=[^<>]*>\s*<parameter=`),
	}
}

func openFunction(p *Parser, text string, _ tagHead) (start opening, certain bool) {
	tag, certain := readWholeTag(text, p.atEOF)
	name, named := strings.CutPrefix(tag.rest, "=")
	if !certain || !named {
		return start, certain
	}
	return p.openNamed(text, tag, unquoted(name), functionForm.list)
}

// openNamed decides by what follows a tag that names a tool whether it starts a
// call. A line that starts with it is one, however it goes on.
func (p *Parser) openNamed(text string, tag wholeTag, tool string, list *argumentList) (start opening, certain bool) {
	start = opening{tool: tool, length: tag.size}
	if strings.HasSuffix(tag.rest, "/") {
		start.scan = (*Parser).finishList
		return start, true
	}
	opens, certain := p.opensList(list, text[tag.size:], tag.name)
	switch rest, _ := p.afterSpace(text[tag.size:]); {
	case tool == "" || !certain:
	case strings.HasPrefix(rest, "{"): // as Llama writes it
		start.scan = (*Parser).scanJSON
	case opens || p.markBefore(p.pos) == '\n':
		start.scan = (*Parser).scanBetweenArguments
	}
	return start, certain
}

func readFunctionKey(_ *Parser, _ string, tag wholeTag) (key argumentKey, certain bool) {
	if name, ok := strings.CutPrefix(tag.rest, "="); ok && tag.name == "parameter" && !tag.closing {
		return argumentKey{name: unquoted(name), size: tag.size}, true
	}
	return readInvokeKey(nil, "", tag) // models mix the two
}

// unframe drops one line break at each end. Seed-OSS writes none.
func unframe(p *Parser, raw string) string {
	if p.turn.wrapper.prefix == seedPrefix {
		return raw
	}
	return withoutFrame(raw)
}

func writeFunction(tool string, arguments []Attr, _ func(string) bool) string {
	text := "<tool_call>\n<function=" + tool + ">\n"
	for _, argument := range arguments {
		text += "<parameter=" + argument.Name + ">\n" + argument.Value + "\n</parameter>\n"
	}
	return text + "</function>\n</tool_call>"
}
