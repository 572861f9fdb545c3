package view

import (
	"bytes"
	"strings"
)

// Lines that differ only in digits have one shape, so an HTTP status needs a look of its own.

// listsRequests reports whether most lines of a block have a status 200.
func listsRequests(block []byte) bool {
	sample := block[:min(len(block), 2<<10)]
	if !bytes.Contains(sample, []byte("200")) {
		return false
	}
	lines, good := 0, 0
	for line := range bytes.Lines(sample) {
		if lines++; statusIn(line, '2') >= 0 {
			good++
		}
	}
	return good > lines/3
}

// statusIn finds a number of its own such as 503, which starts with the given digit.
func statusIn(line []byte, class byte) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(line[at:], class)
		if at += i; i < 0 || at+3 > len(line) {
			return -1
		}
		starts := at == 0 || strings.IndexByte(" \t\"'=:([,|m", line[at-1]) >= 0
		ends := at+3 == len(line) || strings.IndexByte(" \t\r\n\"',;)]}|\x1b", line[at+3]) >= 0
		if starts && ends && line[at+1] >= '0' && line[at+1] <= '2' && line[at+2] >= '0' && line[at+2] <= '9' &&
			(class != '2' || line[at+1] == '0') {
			return at
		}
	}
}

// failedRequest returns the markers for a line with a status 5xx or 4xx, and none of 20x.
func failedRequest(line []byte) (found markerSet, status uint32) {
	for _, class := range []byte{'5', '4'} {
		if at := statusIn(line, class); at >= 0 && statusIn(line, '2') < 0 {
			return markers().byWord[string(class)+"xx*"], uint32(class)<<16 | uint32(line[at+1])<<8 | uint32(line[at+2])
		}
	}
	return 0, 0
}
