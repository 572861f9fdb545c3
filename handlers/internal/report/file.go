package report

import (
	"fmt"
	"strings"
)

// Written is what write_file did.
type Written struct {
	Name  string
	Bytes int
}

func (w Written) String() string { return fmt.Sprintf("Wrote %d bytes to %s.", w.Bytes, w.Name) }

// Edited is what replace_in_file did.
type Edited struct {
	Name   string
	Blocks int
}

func (e Edited) String() string { return fmt.Sprintf("Applied %d block(s) to %s.", e.Blocks, e.Name) }

// Lines are a part of a file. There are none if the file is empty.
type Lines struct {
	Name        string
	First, Last int
	Text        string
	Remaining   int64 // bytes after them
}

func (l Lines) String() string {
	if l.Last == 0 {
		return "[" + l.Name + " is empty]"
	}
	text := fmt.Sprintf("[%s, lines %d-%d]\n%s", l.Name, l.First, l.Last, strings.TrimSuffix(l.Text, "\n"))
	if l.Remaining > 0 {
		text += fmt.Sprintf("\n[%d more bytes; go on with start_line=\"%d\"]", l.Remaining, l.Last+1)
	}
	return text
}
