package trace

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The parser differs from bash in a few places. This file respells the code
// there, so that the tree shows what bash would run.

const maxSplitParens = 3

var (
	// To the parser a CR is a blank. To bash it is a letter, so a backslash before
	// it joins no lines, and a # after it starts no comment.
	carriageReturns = strings.NewReplacer("\\\r\n", "_\n", "\r#", "_#")
	// The parser takes the -- of the keyword time for the command.
	timeOptionsEnd = regexp.MustCompile(`\b(time(?:(?:[ \t]|\\\n)+-p)?)(?:[ \t]|\\\n)+--(\s|\\\n|\()`)
	// A line that ends in a backslash, and has a # where a comment could start.
	continuedComment = regexp.MustCompile("(?m)(^|[ \t;&|()`])#.*\\\\\n")
)

// parseAsBash returns the statements before the first syntax error.
func (w *walker) parseAsBash(code string) ([]*syntax.Stmt, error) {
	if strings.Contains(code, "\r") {
		code = carriageReturns.Replace(code)
	}
	if strings.Contains(code, "time") {
		code = timeOptionsEnd.ReplaceAllString(code, "$1$2")
	}
	if strings.Contains(code, "\\\n") {
		code = w.endComments(code)
	}
	for splits := 0; ; {
		stmts, err := parse(code)
		var at int
		if syntaxErr, ok := errors.AsType[syntax.ParseError](err); ok {
			at = int(syntaxErr.Pos.Offset())
		} else if otherShell, ok := errors.AsType[syntax.LangError](err); ok {
			at = int(otherShell.Pos.Offset())
		} else {
			return stmts, err
		}
		respelled := quoteKey(code, at)
		if respelled == "" && splits < maxSplitParens {
			respelled = splitParens(code, at)
			splits++
		}
		if respelled == "" || !w.spend(8+len(code)/16) {
			return stmts, err
		}
		code = respelled
	}
}

// parse returns the statements before the first error, which bash would run.
func parse(code string) ([]*syntax.Stmt, error) {
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser().StmtsSeq(&shallowReader{rest: code}) {
		if err != nil {
			failure = err
		} else if failure == nil {
			stmts = append(stmts, stmt)
		}
	}
	return stmts, failure
}

// endComments blanks the backslash at the end of a comment. Bash ignores it,
// while the parser would make the next line part of the command before.
func (w *walker) endComments(code string) string {
	ended := []byte(code)
	for _, match := range continuedComment.FindAllStringIndex(code, -1) {
		backslash := match[1] - len("\\\n")
		if !w.spend(8 + backslash/16) {
			break
		}
		if endsInComment(string(ended[:backslash])) {
			ended[backslash] = ' '
		}
	}
	return string(ended)
}

// endsInComment asks the parser: only in a comment do more quotes change nothing.
func endsInComment(code string) bool {
	_, without := parse(code + " \n")
	_, with := parse(code + ` '"` + "\n")
	return fmt.Sprint(without) == fmt.Sprint(with)
}

// quoteKey quotes the subscript around an error, which the parser has read as
// arithmetic though an associative array takes any text. Double quotes keep
// its substitutions in view. It returns "" if there is no such subscript.
func quoteKey(code string, at int) string {
	open, end := bracketsAround(code, at)
	if open < 1 || end < 0 {
		return ""
	}
	key, after := code[open+1:end], code[end+1:]
	followsName := syntax.ValidName("_" + code[open-1:open])
	isAssigned := strings.HasPrefix(after, "=") || strings.HasPrefix(after, "+=")
	mayEndCommand := strings.ContainsAny(key, ";&|\n") || strings.Count(key, "'")%2 != 0
	mayQuoteCommand := strings.Contains(key, `"`) && strings.ContainsAny(key, "(`")
	quoted := `"` + strings.ReplaceAll(key, `"`, "") + `"`
	if !followsName && !isAssigned || mayEndCommand || mayQuoteCommand || quoted == key {
		return ""
	}
	return code[:open+1] + quoted + code[end:]
}

// bracketsAround returns the indexes of the innermost [ and ] that enclose an
// index or stand at it, and -1 for one that is missing.
func bracketsAround(code string, at int) (open, end int) {
	depth := 0
	for open = min(at, len(code)-1); open >= 0 && (code[open] != '[' || depth > 0); open-- {
		if code[open] == ']' && open < at {
			depth++
		} else if code[open] == '[' {
			depth--
		}
	}
	for end = open + 1; end < len(code); end++ {
		if code[end] == '[' {
			depth++
		} else if code[end] == ']' {
			if depth--; depth < 0 {
				return open, end
			}
		}
	}
	return open, -1
}

// splitParens makes two subshells of the "((" before an error, as bash does with
// one that turns out not to be arithmetic. It returns "" if there is none.
func splitParens(code string, at int) string {
	i := strings.LastIndex(code[:min(len(code), at+len("$(("))], "((")
	if i < 0 {
		return ""
	}
	return code[:i+1] + " " + code[i+1:]
}

var errTooDeep = errors.New("it nests too deep")

// shallowReader fails once the parser that calls it has recursed too far,
// since an overflowing stack cannot be recovered from.
type shallowReader struct {
	rest    string
	started bool
}

func (r *shallowReader) Read(p []byte) (int, error) {
	if r.rest == "" {
		return 0, io.EOF
	}
	if r.started && runtime.Callers(maxParserStack, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	r.started = true
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
