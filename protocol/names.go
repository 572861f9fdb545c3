package protocol

const (
	maxName    = 64
	maxTagRest = 512 // bounds the look-ahead for the end of a tag that is no call
)

// A tagRole says what a name means to the parser.
type tagRole int

const (
	toolRole tagRole = iota
	thinkRole
	resultsRole
)

type knownName struct {
	name string
	role tagRole
	tag  *Tag // for toolRole
}

// A vocabulary is a list, not a map: it is short, and matching in place
// spares lower-casing every tag in the prose.
type vocabulary []knownName

func newVocabulary(tags []Tag) vocabulary {
	v := make(vocabulary, 0, len(tags)+8)
	for i := range tags {
		v = append(v, knownName{tags[i].Name, toolRole, &tags[i]})
		for _, alias := range tags[i].Aliases {
			v = append(v, knownName{alias, toolRole, &tags[i]})
		}
	}
	return append(v,
		knownName{name: "think", role: thinkRole}, knownName{name: "thinking", role: thinkRole},
		knownName{name: "tool_result", role: resultsRole}, knownName{name: "tool_results", role: resultsRole})
}

func (v vocabulary) find(name string) *knownName {
	for i := range v {
		if sameName(name, v[i].name) {
			return &v[i]
		}
	}
	return nil
}

// A tagHead is the "<name" or "</name" that starts a tag.
type tagHead struct {
	name    string // as written; empty if there is no tag
	closing bool
	length  int
}

// readHead reads the head at the start of s, which begins with '<'. It is not
// certain while the name may go on.
func readHead(s string, atEOF bool) (head tagHead, certain bool) {
	from := 1
	if len(s) > 1 && s[1] == '/' {
		from = 2
	}
	end := from
	for _, c := range []byte(s[from:min(len(s), maxName)]) {
		if !nameBytes[c] {
			break
		}
		end++
	}
	if end == len(s) && !atEOF {
		return tagHead{}, false
	}
	if end < len(s) && s[end] != '>' && s[end] != '/' && !isSpace(s[end]) {
		return tagHead{}, true
	}
	return tagHead{name: s[from:end], closing: from == 2, length: end}, true
}

// A plainTag is a whole tag with nothing but space after its name.
type plainTag struct {
	tagHead
	empty bool // it closes itself
}

// readPlainTag reads such a tag at the start of s; its name is empty if there
// is none.
func readPlainTag(s string, atEOF bool) (tag plainTag, certain bool) {
	if s == "" || s[0] != '<' {
		return plainTag{}, s != "" || atEOF
	}
	head, certain := readHead(s, atEOF)
	if head.name == "" {
		return plainTag{}, certain
	}
	end := head.length
	for end < len(s) && end < head.length+maxName && isSpace(s[end]) {
		end++
	}
	empty := !head.closing && end < len(s) && s[end] == '/'
	if empty {
		end++
	}
	if end == len(s) || s[end] != '>' {
		return plainTag{}, end < len(s) || atEOF
	}
	head.length = end + 1
	return plainTag{head, empty}, true
}

// tagRest returns what lies between a head and its '>', if that is near.
func tagRest(s string, atEOF bool) (rest string, found, certain bool) {
	near := s[:min(len(s), maxTagRest)]
	for i := range len(near) {
		if c := near[i]; c == '<' || c == '>' {
			return near[:i], c == '>', true
		}
	}
	return "", false, atEOF || len(near) == maxTagRest
}

// sameName compares a written name with a lower-case one. Unlike
// strings.EqualFold it folds ASCII only.
func sameName(written, lower string) bool {
	if len(written) != len(lower) {
		return false
	}
	if written == lower {
		return true
	}
	for i := range len(lower) {
		if c := written[i]; c != lower[i] && (c < 'A' || c > 'Z' || c+'a'-'A' != lower[i]) {
			return false
		}
	}
	return true
}

var nameBytes = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")

func byteSet(members string) (set [256]bool) {
	for i := range len(members) {
		set[members[i]] = true
	}
	return set
}

const spaces = " \t\r\n"

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }
