package protocol

import (
	"regexp"
	"strings"
)

// <function_calls>
// <invoke name="NAME">
// <parameter name="KEY">VALUE</parameter>
// </invoke>
// </function_calls>

var invokeForm = &form{dialect: Invoke}

func init() {
	invokeForm.open = openInvoke
	invokeForm.list = &argumentList{
		readKey: readInvokeKey, closer: "parameter",
		keyPattern:  regexp.MustCompile(`(?i)<[^<>/]{0,30}parameter\s+name=("[^"<>]*"|[^\s<>]*)[^<>]*>`),
		callPattern: regexp.MustCompile(`(?i)<[^<>/]{0,30}invoke\s[^<>]*>\s*<[^<>/]{0,30}parameter\s`),
	}
}

var nameAttribute = regexp.MustCompile(`(?i)^\s+name\s*=\s*("[^"]*"|'[^']*'|“[^”]*”|\S+)`)

func nameIn(tag wholeTag) string {
	if match := nameAttribute.FindStringSubmatch(tag.rest); match != nil {
		return strings.Trim(unquoted(match[1]), "“”")
	}
	return ""
}

func openInvoke(p *Parser, text string, _ tagHead) (start opening, certain bool) {
	tag, certain := readWholeTag(text, p.atEOF)
	if !certain || nameIn(tag) == "" {
		return start, certain
	}
	return p.openNamed(text, tag, nameIn(tag), invokeForm.list)
}

func readInvokeKey(_ *Parser, _ string, tag wholeTag) (key argumentKey, certain bool) {
	if tag.name != "parameter" || tag.closing || nameIn(tag) == "" {
		return key, true
	}
	return argumentKey{name: nameIn(tag), size: tag.size, isJSON: holdsJSON(tag)}, true
}

func writeInvoke(tool string, arguments []Attr, _ func(string) bool) string {
	text := "<function_calls>\n<invoke name=\"" + tool + "\">\n"
	for _, argument := range arguments {
		text += `<parameter name="` + argument.Name + `">` + argument.Value + "</parameter>\n"
	}
	return text + "</invoke>\n</function_calls>"
}
