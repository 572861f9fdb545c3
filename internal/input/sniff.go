package input

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A NotText is the error for text that plainly is another format.
type NotText struct{ Format Format }

func (e NotText) Error() string {
	kind := map[Format]string{Messages: "a JSON history", SSE: "a stream of server-sent events"}[e.Format]
	return fmt.Sprintf("the input looks like %s, so nothing was run; give --input %s", kind, e.Format)
}

// AsText returns a reader that fails with [NotText] before its first byte, if that is
// due. It holds the input back only while its start leaves the question open.
func AsText(input io.Reader) io.Reader { return &sniffer{input: input} }

type sniffer struct {
	input   io.Reader
	decided bool
}

const maxSniffed = 4 << 20

func (s *sniffer) Read(p []byte) (int, error) {
	if !s.decided {
		var seen bytes.Buffer
		failure := &failingReader{input: s.input}
		format := sniff(bufio.NewReader(io.TeeReader(io.LimitReader(failure, maxSniffed), &seen)))
		if format != Text {
			return 0, NotText{format}
		}
		if failure.err != nil {
			s.input = failure // a terminal would not repeat its end of input
		}
		s.input, s.decided = io.MultiReader(&seen, s.input), true
	}
	return s.input.Read(p)
}

// A failingReader repeats the first error of its input.
type failingReader struct {
	input io.Reader
	err   error
}

func (r *failingReader) Read(p []byte) (n int, _ error) {
	if r.err == nil {
		n, r.err = r.input.Read(p)
	}
	return n, r.err
}

func sniff(input *bufio.Reader) Format {
	for {
		first, err := input.Peek(1)
		switch {
		case err != nil:
			return Text
		case first[0] == '[' || first[0] == '{':
			return sniffJSON(json.NewDecoder(input))
		case strings.IndexByte(" \t\r\n", first[0]) >= 0:
			input.Discard(1)
		case startsWith(input, "data:{"), startsWith(input, "data: {"), startsWith(input, "data: [DONE]"):
			return SSE
		case !slices.ContainsFunc(streamFields, func(field string) bool { return startsWith(input, field) }),
			!skipField(input):
			return Text
		}
	}
}

var streamFields = []string{":", "event:", "id:", "retry:"}

// startsWith reads no further than it has to.
func startsWith(input *bufio.Reader, prefix string) bool {
	for i := range len(prefix) {
		if start, err := input.Peek(i + 1); err != nil || start[i] != prefix[i] {
			return false
		}
	}
	return true
}

// skipField skips a line, unless that has a tag, which may be a call that should start.
func skipField(input *bufio.Reader) bool {
	for {
		if c, err := input.ReadByte(); err != nil || c == '<' {
			return false
		} else if c == '\n' || c == '\r' {
			return true
		}
	}
}

// historyKeys are what only a history, or a provider's reply, has near its top.
var historyKeys = []string{"role", "messages", "choices", "tool_calls"}

func sniffJSON(tokens *json.Decoder) Format {
	for depth, values := 0, 0; ; {
		token, err := tokens.Token()
		key, _ := token.(string)
		switch {
		case err != nil:
			return Text
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			if depth--; depth == 0 {
				if values++; values > 8 || token == json.Delim(']') {
					return Text
				}
			}
		case depth == 0:
			return Text
		case depth <= 2 && slices.Contains(historyKeys, key) && isKey(tokens):
			return Messages
		}
	}
}

// isKey reports whether a colon follows the string just read, as far as is known.
func isKey(tokens *json.Decoder) bool {
	var next [16]byte
	n, _ := tokens.Buffered().Read(next[:])
	rest := bytes.TrimSpace(next[:n])
	return len(rest) == 0 || rest[0] == ':'
}
