package view

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
)

// A lineFilter matches a pattern against cleaned lines. A command waits for it,
// and regexp reads only some 10 MB a second, so literals rule blocks out first.
type lineFilter struct {
	pattern  *regexp.Regexp
	literals [][]byte // every match holds one of them; nil if nothing is known
	anyCase  bool
}

func newLineFilter(pattern *regexp.Regexp) lineFilter {
	f := lineFilter{pattern: pattern}
	tree, err := syntax.Parse(pattern.String(), syntax.Perl)
	if err != nil {
		return f
	}
	needed := neededLiterals(tree)
	f.anyCase = slices.ContainsFunc(needed, func(literal *syntax.Regexp) bool { return literal.Flags&syntax.FoldCase != 0 })
	for _, literal := range needed {
		f.literals = append(f.literals, f.fold([]byte(string(literal.Rune))))
	}
	return f
}

func neededLiterals(tree *syntax.Regexp) (needed []*syntax.Regexp) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []*syntax.Regexp{tree}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range tree.Sub {
			if literals := neededLiterals(part); shortest(literals) > shortest(needed) {
				needed = literals
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			literals := neededLiterals(choice)
			if literals == nil {
				return nil
			}
			needed = append(needed, literals...)
		}
	}
	return needed
}

func shortest(literals []*syntax.Regexp) int {
	if literals == nil {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
}

// fold goes through both cases, which some letters, such as ς and Σ, need to meet.
func (f lineFilter) fold(text []byte) []byte {
	if !f.anyCase {
		return text
	}
	return bytes.ToLower(bytes.ToUpper(text))
}

func (f lineFilter) mayMatch(text []byte) bool {
	text = f.fold(text)
	return f.literals == nil || slices.ContainsFunc(f.literals, func(literal []byte) bool { return bytes.Contains(text, literal) })
}

// each visits the matching lines of a block, with the match's index in each.
func (f lineFilter) each(block []byte, visit func(from, to, match int) bool) {
	plain := isPlain(block)
	if plain && !f.mayMatch(block) {
		return
	}
	from := 0
	for line := range bytes.Lines(block) {
		text := bytes.TrimSuffix(line, []byte("\n"))
		if !plain {
			text = []byte(Clean(string(text)))
		}
		if f.mayMatch(text) && f.pattern.Match(text) && !visit(from, from+len(line), f.pattern.FindIndex(text)[0]) {
			return
		}
		from += len(line)
	}
}
