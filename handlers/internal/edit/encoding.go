package edit

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// A Stored is a file's text, and the way it is kept that a model cannot see.
type Stored struct {
	Text   string // without a byte-order mark
	raw    string
	marked encoding.Encoding // nil without a mark
}

// HasUTF16Mark takes the first bytes of a file.
func HasUTF16Mark(start string) bool {
	const utf32 = "\xff\xfe\x00\x00"
	return strings.HasPrefix(start, "\xfe\xff") || strings.HasPrefix(start, "\xff\xfe") && !strings.HasPrefix(start, utf32)
}

// Decode reads a file's bytes. Only a byte-order mark names an encoding.
func Decode(raw string) Stored {
	if !HasUTF16Mark(raw) {
		return Stored{Text: strings.TrimPrefix(raw, byteOrderMark), raw: raw}
	}
	order := unicode.LittleEndian
	if raw[0] == 0xfe {
		order = unicode.BigEndian
	}
	s := Stored{raw: raw, marked: unicode.UTF16(order, unicode.UseBOM)}
	s.Text, _ = s.marked.NewDecoder().String(raw) // it puts U+FFFD for what is broken
	return s
}

// IsUTF16 reports whether the text had to be decoded.
func (s Stored) IsUTF16() bool { return s.marked != nil }

// HasCRLF reports whether most lines end so.
func (s Stored) HasCRLF() bool { return 2*strings.Count(s.Text, "\r\n") > strings.Count(s.Text, "\n") }

// WithLineEnds gives new text the file's line ends, unless it has chosen CRLF itself.
func (s Stored) WithLineEnds(text string) string {
	if !s.HasCRLF() {
		return text
	}
	return strings.ReplaceAll(withLF(text), "\n", "\r\n")
}

// Encode returns the bytes for the file's next text, or why that would damage it.
func (s Stored) Encode(text string) (string, error) {
	const advice = "; change only ASCII in other lines, or convert the file first, as with iconv"
	intact := utf8.ValidString(s.Text)
	if s.IsUTF16() {
		again, _ := s.marked.NewEncoder().String(s.Text)
		intact = again == s.raw || s.Text == ""
	}
	const unknown = string(utf8.RuneError)
	switch lostMore := strings.Count(text, unknown) > strings.Count(s.Text, unknown); {
	case !intact && (lostMore || s.IsUTF16() && strings.Contains(text, unknown)):
		return "", Unmeant("the file has bytes that are not UTF-8, and this would write � over them" + advice)
	case !intact && !s.IsUTF16() && mixes(s.Text, text):
		return "", Unmeant("the file is not in UTF-8, and this would mix two encodings in it" + advice)
	case s.IsUTF16():
		return s.marked.NewEncoder().String(strings.TrimPrefix(text, byteOrderMark))
	case strings.HasPrefix(s.raw, byteOrderMark):
		return byteOrderMark + strings.TrimPrefix(text, byteOrderMark), nil
	}
	return text, nil
}

// mixes reports whether a text in another encoding has gained characters in UTF-8.
// One in UTF-8 with a stray byte is not in another encoding.
func mixes(old, new string) bool {
	oldWide, oldBroken := countWide(old)
	newWide, newBroken := countWide(new)
	return newBroken > 0 && newWide > oldWide && oldWide < 2*oldBroken
}

func countWide(text string) (wide, broken int) {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)) {
			broken++
		} else if r >= utf8.RuneSelf {
			wide++
		}
	}
	return wide, broken
}
