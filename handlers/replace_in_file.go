package handlers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/tagrun/tagrun/protocol"
)

const maxEditedFile = 16 << 20

func (r *Registry) replaceInFile() Tool {
	return Tool{
		Name: "replace_in_file",
		Doc: "Changes parts of a file, one block after another. Each block's SEARCH text must occur exactly once; otherwise the file stays as it is. " +
			"A block is the line ------- SEARCH, the old lines, the line =======, the new lines, and the line +++++++ REPLACE.",
		Params:   []Param{pathParam},
		Body:     "diff",
		Verbatim: true,
		Example:  "<replace_in_file path=\"notes.txt\"><![CDATA[\n------- SEARCH\nold lines\n=======\nnew lines\n+++++++ REPLACE\n]]></replace_in_file>",
		Mutates:  true,
		Check: func(args Args) error {
			if _, err := parseEdits(args.Body); err != nil {
				return err
			}
			return r.checkWrite(args)
		},
		Run: func(_ context.Context, args Args) protocol.Result {
			return r.withFile("replace_in_file", args, func(root *os.Root, name string) (string, error) {
				edits, _ := parseEdits(args.Body)
				return fmt.Sprintf("Applied %d block(s) to %s.", len(edits), name), editFile(root, name, edits)
			})
		},
	}
}

// An edit is whole lines, each ending in LF.
type edit struct{ search, replace string }

const maxEdits = 256

// Models also write the markers of a merge conflict.
var (
	searchMarker  = regexp.MustCompile(`^\s*(-{3,}|<{3,}) ?SEARCH>?\s*$`)
	dividerMarker = regexp.MustCompile(`^\s*={7}\s*$`)
	replaceMarker = regexp.MustCompile(`^\s*(\+{3,}|>{3,}) ?REPLACE>?\s*$`)
)

func parseEdits(diff string) (edits []edit, err error) {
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
			edits, sides = append(edits, edit{sides[0].String(), sides[1].String()}), nil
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

func editFile(root *os.Root, name string, edits []edit) error {
	file, size, err := openRegular(root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > maxEditedFile {
		return fmt.Errorf("it is larger than the limit of %d MiB", maxEditedFile>>20)
	}
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	content := string(data)
	for i, e := range edits {
		if content, err = e.apply(content); err != nil {
			return fmt.Errorf("block %d (%.60q) %w. Nothing was changed", i+1, strings.TrimSpace(e.search), err)
		}
	}
	return writeAtomically(root, name, content)
}

// apply matches whatever the file's line endings are, and gives the new lines
// the ending of those they replace.
func (e edit) apply(content string) (string, error) {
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
