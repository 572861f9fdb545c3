// Package edit applies search and replace blocks to text. It knows no files.
package edit

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// A Block is whole lines, each ending in LF.
type Block struct{ search, replace string }

const maxEdits = 256

// Models also write the markers of a merge conflict.
var (
	searchMarker  = regexp.MustCompile(`^\s*(-{3,}|<{3,}) ?SEARCH>?\s*$`)
	dividerMarker = regexp.MustCompile(`^\s*={7}\s*$`)
	replaceMarker = regexp.MustCompile(`^\s*(\+{3,}|>{3,}) ?REPLACE>?\s*$`)
)

// Parse reads search and replace blocks.
func Parse(diff string) (edits []Block, err error) {
	var sides []*strings.Builder // of the open block
	for line := range strings.Lines(strings.ReplaceAll(diff, "\r\n", "\n")) {
		block := len(edits) + 1
		switch opens := strings.Contains(line, "SEARCH") && searchMarker.MatchString(line); {
		case opens && sides == nil:
			sides = []*strings.Builder{{}}
		case opens:
			return nil, fmt.Errorf("block %d has no +++++++ REPLACE line", block)
		case sides == nil:
			if text := strings.TrimSpace(line); text != "" && !strings.HasPrefix(text, "```") {
				return nil, fmt.Errorf("%.60q stands outside any block", text)
			}
		case strings.Contains(line, "=======") && dividerMarker.MatchString(line):
			sides = append(sides, &strings.Builder{})
		case strings.Contains(line, "REPLACE") && replaceMarker.MatchString(line):
			if len(sides) != 2 {
				return nil, fmt.Errorf("block %d has %d ======= lines and needs exactly one", block, len(sides)-1)
			}
			if sides[0].Len() == 0 {
				return nil, fmt.Errorf("block %d has nothing to search for", block)
			}
			edits, sides = append(edits, Block{sides[0].String(), sides[1].String()}), nil
		default:
			sides[len(sides)-1].WriteString(line)
		}
	}
	switch {
	case sides != nil:
		return nil, fmt.Errorf("block %d has no +++++++ REPLACE line", len(edits)+1)
	case edits == nil:
		return nil, errors.New("it has no block")
	case len(edits) > maxEdits:
		return nil, fmt.Errorf("it has more than %d blocks", maxEdits)
	}
	return edits, nil
}

// apply matches whatever the file's line endings are, and gives the new lines
// the ending of those they replace.
func (e Block) apply(content string) (string, error) {
	text := strings.ReplaceAll(content, "\r\n", "\n")
	search := strings.TrimSuffix(e.search, "\n")
	from, err := findOnce(text, search)
	if err != nil {
		return "", err
	}
	to, replacement := from+len(search), strings.TrimSuffix(e.replace, "\n")
	if e.replace == "" && isWholeLines(text, from, to) {
		to = min(to+1, len(text))
	}
	from, to = indexWithCR(content, from), indexWithCR(content, to)
	lineEnd := strings.IndexByte(content[from:], '\n') + from
	if lineEnd < from {
		lineEnd = strings.LastIndexByte(content, '\n')
	}
	if lineEnd > 0 && content[lineEnd-1] == '\r' {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return content[:from] + replacement + content[to:], nil
}

// findOnce prefers whole lines: "x = 1" means that line, not part of "max = 10".
func findOnce(text, search string) (int, error) {
	var whole, partial []int
	for from := 0; len(whole) < 2 && from <= len(text); from++ {
		i := strings.Index(text[from:], search)
		if i < 0 {
			break
		}
		if from += i; isWholeLines(text, from, from+len(search)) {
			whole = append(whole, from)
		} else if len(partial) < 2 {
			partial = append(partial, from)
		} else if next := strings.IndexByte(text[from:], '\n'); next >= 0 {
			from += next // only whole lines can still matter
		} else {
			break
		}
	}
	found := whole
	if found == nil {
		found = partial
	}
	line := func(i int) int { return 1 + strings.Count(text[:found[i]], "\n") }
	switch len(found) {
	case 0:
		return 0, errors.New("matches nowhere; read the file again and copy its lines exactly")
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("matches more than once, at lines %d and %d; add lines around it", line(0), line(1))
}

func isWholeLines(text string, from, to int) bool {
	return (from == 0 || text[from-1] == '\n') && (to == len(text) || text[to] == '\n')
}

// indexWithCR maps an index in the text without CRLF to one in the content.
func indexWithCR(content string, index int) int {
	for at := 0; ; {
		i := strings.Index(content[at:], "\r\n")
		if i < 0 || at+i >= index {
			return index
		}
		at, index = at+i+2, index+1
	}
}

// Apply applies the blocks in their order, or none.
func Apply(ctx context.Context, content string, blocks []Block) (_ string, err error) {
	for i, block := range blocks {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if content, err = block.apply(content); err != nil {
			return "", fmt.Errorf("block %d (%.60q) %w. Nothing was changed", i+1, strings.TrimSpace(block.search), err)
		}
	}
	return content, nil
}
