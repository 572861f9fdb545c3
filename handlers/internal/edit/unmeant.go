package edit

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tagrun/tagrun/handlers/internal/lazy"
)

// An Unmeant is why a text that cannot be meant for a file was not written.
type Unmeant string

func (u Unmeant) Error() string { return string(u) }

const (
	parts = `(code|file|content|implementation|logic|function|method|class|module|component|import|test|case|` +
		`line|section|setting|config|configuration|route|handler|style|rule|field|propertie|definition|script|body|` +
		`document|template|helper|entrie|option|step)(e?s)?`
	asBefore = `((is|are|remains?|stays?|left|kept) )?(unchanged|unmodified|untouched|(the )?same( as before)?|` +
		`as before|as is|as above|omitted|elided|(go|goes) here|here|continues?|remains?)( for brevity| below| above| here)?`
)

var (
	// A placeholder is a line of its own: a comment, or in brackets or dots.
	aside = lazy.Regexp(`^(//|#|--|;|%|/\*|\*|<!--|\{/\*|\(\*|'|"""|rem |\.\.\.|…|\[|\(|<)`)
	words = lazy.Regexp(`[\pL']+`)

	standsIn = lazy.Regexp(`^(rem )?(` +
		`(keep )?(the )?(rest|remainder) of (the |your |this )?((\w+ )?` + parts + `|(\w+ ){1,3}` + asBefore + `)|` +
		`(all )?(the |your )?(existing|previous|original|other|remaining|rest|everything else) (\w+ ){0,3}` + asBefore + `|` +
		`keep (all )?(the )?(existing|previous|original|other|remaining) (\w+ ){0,2}` + parts + `( ` + asBefore + `)?|` +
		`(existing|previous|original|unchanged) (code|content|implementation|logic)|same as before|(\w+ ){0,4}(omitted|truncated) for brevity|` +
		parts + ` ` + `(remains? |stays? )?(unchanged|omitted|the same))$`)
	standsInWithDots = lazy.Regexp(`\b(rest|remainder|remaining|unchanged|unmodified|existing|previous|original|same|` +
		`omitted|brevity|snip|truncated|as before|no changes?|(other|more) (\w+ )?` + parts + `)\b`)
)

const maxPlaceholder = 120 // bytes

// isPlaceholder reports whether a line says that other lines belong in its place.
// One of only dots says so faintly.
func isPlaceholder(line string) (is, faintly bool) {
	if line = strings.ToLower(strings.TrimSpace(line)); len(line) > maxPlaceholder || !aside().MatchString(line) {
		return false, false
	}
	phrase := strings.Join(words().FindAllString(line, -1), " ")
	dotted := strings.Contains(line, "...") || strings.Contains(line, "…")
	isCode := strings.ContainsAny(line[:1], ".[(<'") && (strings.ContainsAny(line, `,=;"`) || !strings.Contains(phrase, " ")) &&
		!strings.HasPrefix(line, "<!--") && !strings.Contains(line, "... ")
	if phrase == "" {
		return false, dotted && line != "..." && !strings.ContainsAny(line[:1], "[(")
	}
	return !isCode && (standsIn().MatchString(phrase) || dotted && standsInWithDots().MatchString(phrase)), false
}

// CheckPlaceholders refuses a text that has a line such as "… rest unchanged …"
// where the old one had real lines. Prose may quote such a line.
func CheckPlaceholders(old, new string, isProse bool) error {
	if old == "" {
		return nil
	}
	var had map[string]int // made only when it is needed
	placeholder, certain := "", false
	for line := range strings.Lines(new) {
		if is, faintly := isPlaceholder(line); is || faintly && placeholder == "" {
			if had == nil {
				had = countLines(old)
			}
			if had[strings.TrimSpace(line)] == 0 && !certain {
				placeholder, certain = strings.TrimSpace(line), is
			}
		}
	}
	if placeholder == "" {
		return nil
	}
	has, lost, added := countLines(new), 0, -1
	for line, count := range had {
		lost += max(count-has[line], 0)
	}
	for line, count := range has {
		added += max(count-had[line], 0)
	}
	if certain && (lost > added || lost >= 3 && !isProse) || lost >= added+5 {
		return Unmeant(fmt.Sprintf("the text has %.80q in place of real lines, which would be lost; "+
			"write every line out, or replace only those that change", placeholder))
	}
	return nil
}

func countLines(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			counts[line]++
		}
	}
	return counts
}

var (
	proseName = lazy.Regexp(`(?i)(\.(md|markdown|mdx|mdc|rmd|qmd|rst|adoc|org|txt|text|prompt|golden|snap|` +
		`tmpl|tpl|j2|jinja|log|out)|(^|/)(readme|notes|changelog|todo|\.\w*rules))$`)
	sourceText = lazy.Regexp(`(?i)(^|/)(cmakelists|requirements[\w.-]*|constraints|robots)\.txt$`)
	fenceLine  = lazy.Regexp("^(`{3,}|~{3,})[\\w+#.:/ -]*\\s*$")

	bodyOpener = lazy.Regexp(`\A\s*<(?:parameter(?: name=["']?|=)(?:contents?|file_text)["']?|(file_text|file_contents?))>(\r?\n)?`)
	bodyCloser = lazy.Regexp(`(?:\A|(\n)[ \t]*|)</(contents?|parameter|arg_value|file_text|file_contents?)>` +
		`\s*(?:<line_count>\s*\d+\s*</line_count>\s*)?\z`)
)

// IsProse reports whether a file's name allows for Markdown in it.
func IsProse(name string) bool {
	return proseName().MatchString(name) && !sourceText().MatchString(name)
}

// Unwrap takes from a whole file's content what only carried it, and names that.
// The old text shows what is normal for this file.
func Unwrap(name, old, content string) (inner string, removed []string, err error) {
	if opener := bodyOpener().FindString(content); opener != "" && !bodyOpener().MatchString(old) {
		content, removed = content[len(opener):], append(removed, strings.TrimSpace(opener))
		if strings.Count(content, "</parameter>") > strings.Count(content, "<parameter")+1 ||
			strings.Contains(content, "</parameter>") && strings.Index(content, "</parameter>") < strings.Index(content, "<parameter") {
			return "", nil, Unmeant("its content is wrapped in " + removed[0] + ", and more follows; give the content alone")
		}
	}
	for {
		end := max(len(content)-256, 0)
		closer := bodyCloser().FindStringSubmatch(content[end:])
		if closer == nil || isClosing(content, closer[2]) || strings.HasSuffix(strings.TrimSpace(old), strings.TrimSpace(closer[0])) {
			break
		}
		content, removed = strings.TrimSuffix(content, closer[0])+closer[1], append(removed, "</"+closer[2]+">")
	}
	if inner, ok := strings.CutPrefix(strings.TrimSpace(content), "<![CDATA["); ok && removed != nil {
		content = strings.TrimPrefix(strings.TrimSuffix(inner, "]]>"), "\n")
	}
	// No source file ends in the end of a CDATA section that it never opened.
	if inner, ends := strings.CutSuffix(strings.TrimSpace(content), "\n]]>"); ends && !strings.Contains(old+content, "<![CDATA[") {
		content, removed = inner+"\n", append(removed, "]]>")
	}
	if IsProse(name) || strings.HasPrefix(strings.TrimSpace(old), "```") {
		return content, removed, nil
	}
	inner, fenced, err := unfence(content)
	if fenced {
		removed = append(removed, "the Markdown fence")
	}
	return inner, removed, err
}

// isClosing reports whether each closing tag of a name has an opening one.
func isClosing(content, name string) bool {
	opened := regexp.MustCompile(`<`+name+`[\s>=]`).FindAllStringIndex(content, -1)
	return len(opened) >= strings.Count(content, "</"+name+">")
}

func unfence(content string) (inner string, fenced bool, err error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	opener := fenceLine().FindStringSubmatch(first)
	if opener == nil {
		return content, false, nil
	}
	fence, last := opener[1], lineStart(rest, len(rest))
	closed := strings.TrimSpace(rest[last:]) == fence
	// A first fence line inside that is bare has closed it, and prose follows.
	for line := range strings.Lines(rest[:last]) {
		if strings.HasPrefix(line, fence) {
			closed = closed && strings.TrimSpace(line) != fence
			break
		}
	}
	switch {
	case closed:
		return rest[:last], true, nil
	case fence[0] == '~':
		return content, false, nil // as a banner may start
	}
	return "", false, Unmeant("its content starts with a Markdown fence that is not simply around it; give the content alone")
}
