package view

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxUnfinishedLine = 16 << 10
	maxURLs           = 5
	urlSearchSize     = 1 << 20 // servers print their address early, or last
)

// A Matcher looks for a line in a stream as that is written.
type Matcher struct {
	filter     lineFilter
	unfinished []byte
	next       int64
}

// NewMatcher returns a matcher for one stream.
func NewMatcher(pattern *regexp.Regexp) *Matcher { return &Matcher{filter: newLineFilter(pattern)} }

// Feed reports whether a line now matches, finished or not.
func (m *Matcher) Feed(offset int64, data []byte) (matched bool) {
	if offset == m.next && len(m.unfinished) > 0 {
		offset -= int64(len(m.unfinished))
		data = append(m.unfinished, data...)
	}
	m.next = offset + int64(len(data))
	m.filter.each(data, func(int, int, int) bool {
		matched = true
		return false
	})
	rest := data[bytes.LastIndexByte(data, '\n')+1:]
	m.unfinished = append(m.unfinished[:0], rest[max(0, len(rest)-maxUnfinishedLine):]...)
	return matched
}

// Grep returns the matching lines from an offset on, each after its offset. If
// they outgrow limit, next is where to go on; otherwise it is the size.
func (v *View) Grep(pattern *regexp.Regexp, from int64, limit int) (text string, next int64) {
	var out strings.Builder
	filter := newLineFilter(pattern)
	next = v.Size
	v.eachBlock(from, v.Size, func(offset int64, block []byte) bool {
		filter.each(block, func(from, to, match int) bool {
			p := v.excerpt(offset+int64(from), block[from:to], match, min(maxLine, limit))
			line := fmt.Sprintf("%d: %s", p.from, strings.TrimSuffix(p.text, "\n"))
			if rest := offset + int64(to) - p.to; rest > 0 {
				line += fmt.Sprintf("[… %d more bytes]", rest)
			}
			if out.Len() > 0 && out.Len()+len(line) >= limit {
				next = offset + int64(from)
				return false
			}
			out.WriteString(line + "\n")
			return true
		})
		return next == v.Size
	})
	return out.String(), next
}

var localURL = regexp.MustCompile(`\bhttps?://(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])(:\d+)?(/[^\s"'<>)\]]*|\b|\B)`)

// AppendLocalURLs adds the loopback addresses in the output that urls lacks.
func (v *View) AppendLocalURLs(urls []string) []string {
	search := func(offset int64, block []byte) bool {
		for line := range bytes.Lines(block) {
			if len(urls) < maxURLs && bytes.Contains(line, []byte("://")) {
				for _, url := range localURL.FindAllString(v.clean(offset, offset+int64(len(line))), maxURLs-len(urls)) {
					if url = Cut(strings.TrimRight(url, ".,;"), maxLine/2); !slices.Contains(urls, url) {
						urls = append(urls, url)
					}
				}
			}
			offset += int64(len(line))
		}
		return len(urls) < maxURLs
	}
	v.eachBlock(0, min(v.Size, urlSearchSize), search)
	v.eachBlock(max(urlSearchSize, v.tailStart), v.Size, search)
	return urls
}
