package edit

import "strings"

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// isSingleLine leaves blank lines at the end aside.
func isSingleLine(text string) bool {
	_, rest, _ := strings.Cut(text, "\n")
	return isBlank(rest)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func lineStart(text string, at int) int { return strings.LastIndexByte(text[:at], '\n') + 1 }

// lineEnd returns the index of the line's LF, or the text's end.
func lineEnd(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}

// skipLines returns the start of a later line, or the text's end.
func skipLines(text string, at, count int) int {
	for range count {
		at = min(lineEnd(text, at)+1, len(text))
	}
	return at
}

func lineNumber(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

// indentBefore returns what stands before an index in its line, if that is only
// indentation.
func indentBefore(text string, at int) (indent string, only bool) {
	start := len(strings.TrimRight(text[:at], " \t"))
	return text[start:at], start == 0 || text[start-1] == '\n'
}

// fillsLines reports whether a span leaves only white space in its lines.
func fillsLines(text string, s span) bool {
	_, starts := indentBefore(text, s.from)
	rest := strings.TrimLeft(text[s.to:], " \t")
	return starts && (rest == "" || rest[0] == '\n')
}
