package view

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	minSecret   = 8
	minKeyLine  = 16
	maxWord     = 11 // letters; a longer run of them is hardly a plain word
	minFragment = 3  // of a secret, at the edge of a gap
)

type secret struct {
	value  []byte
	marker string
}

// Secrets are the values to mask.
type Secrets []secret

var (
	secretName = regexp.MustCompile(`(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(^|_)(PASS|PAT)|_PWD|(API|ACCESS|PRIVATE|SECRET)_?KEY)(_|\d*$)|_(KEY|AUTH)\d*$`)
	placeName  = regexp.MustCompile(`_(FILE|PATH|DIR|NAME)$`)
	marker     = regexp.MustCompile(`\[redacted:\w+\]`)
)

// SecretsIn picks the secrets out of an environment by their names.
func SecretsIn(env []string) (secrets Secrets) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		upper := strings.ToUpper(name)
		if len(value) >= minSecret && secretName.MatchString(upper) && !placeName.MatchString(upper) && !isPlainWord(value) && !isExistingPath(value) {
			for _, part := range append(keyLines(value), value) {
				secrets = append(secrets, secret{[]byte(part), "[redacted:" + name + "]"})
			}
		}
	}
	slices.SortFunc(secrets, func(a, b secret) int {
		return cmp.Or(len(b.value)-len(a.value), strings.Compare(a.marker, b.marker))
	})
	return secrets
}

// keyLines returns the lines of a key that has several, since grep, head or a
// log's prefix would show them apart.
func keyLines(value string) (lines []string) {
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); line != value && len(line) >= minKeyLine && !strings.Contains(line, " ") {
			lines = append(lines, line)
		}
	}
	return lines
}

func isPlainWord(value string) bool {
	const lower = "abcdefghijklmnopqrstuvwxyz"
	return len(value) <= maxWord && strings.Trim(strings.ToLower(value[:1])+value[1:], lower) == ""
}

func isExistingPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// Marker returns the first sign of masking in text, or "".
func Marker(text string) string {
	if !strings.Contains(text, "[redacted:") {
		return ""
	}
	return marker.FindString(text)
}

func (s Secrets) longest() int {
	if len(s) == 0 {
		return 0
	}
	return len(s[0].value)
}

// Mask replaces every secret in text.
func (s Secrets) Mask(text string) string {
	if len(s) == 0 {
		return text
	}
	return s.maskPart([]byte(text), 0, len(text), false, false)
}

// Pending returns how many bytes at the end of data may begin a secret. A
// whole secret that they overlap waits with them.
func (s Secrets) Pending(data []byte) (n int) {
	for _, secret := range s {
		n = max(n, overlap(data, secret.value[:len(secret.value)-1]))
	}
	if n == 0 {
		return 0
	}
	near := data[max(0, len(data)-n-s.longest()):]
	for _, span := range s.find(near) {
		if cut := len(near) - n; span.from < cut && span.to == len(near) {
			return 0
		} else if span.from < cut && span.to > cut {
			n = len(near) - span.from
		}
	}
	return n
}

// overlap returns the length of the longest end of a that starts b.
func overlap(a, b []byte) int {
	for n := min(len(a), len(b)); n > 0; n-- {
		if a[len(a)-n] == b[0] && bytes.HasSuffix(a, b[:n]) {
			return n
		}
	}
	return 0
}

type span struct {
	from, to int
	marker   string
}

func (s Secrets) find(data []byte) (spans []span) {
	for _, secret := range s {
		for from := 0; ; from += len(secret.value) {
			i := bytes.Index(data[from:], secret.value)
			if i < 0 {
				break
			}
			from += i
			spans = append(spans, span{from, from + len(secret.value), secret.marker})
		}
	}
	return spans
}

// maskPart returns data[from:to], masked. Beside a gap, part of a secret counts.
func (s Secrets) maskPart(data []byte, from, to int, gapBefore, gapAfter bool) string {
	spans := s.find(data)
	for _, secret := range s {
		if gapBefore {
			if n := overlap(secret.value, data); n >= minFragment {
				spans = append(spans, span{0, n, secret.marker})
			}
		}
		if gapAfter {
			if n := overlap(data, secret.value); n >= minFragment {
				spans = append(spans, span{len(data) - n, len(data), secret.marker})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.from - b.from })
	var out strings.Builder
	for _, span := range spans {
		if from < to && span.to > from && span.from < to {
			out.Write(data[from:max(from, span.from)])
			out.WriteString(span.marker)
			from = min(span.to, to)
		}
	}
	out.Write(data[from:to])
	return out.String()
}
