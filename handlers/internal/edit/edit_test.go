package edit

import (
	"strings"
	"testing"
)

func TestEdits(t *testing.T) {
	for _, c := range []struct{ content, search, replace, want string }{
		{"a\nb", "b\n", "c\n", "a\nc"},
		{"a\nb\nc\n", "b\n", "", "a\nc\n"},
		{"a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"},
		{"a\r\nb\r\nc\n", "a\nb\n", "x\ny\nz\n", "x\r\ny\r\nz\r\nc\n"},
		{"a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd"},
		{"\uFEFFone two\n", "one\n", "1\n", "\uFEFF1 two\n"},
		{"aaa\n", "aa\n", "b\n", ""},
	} {
		if got, _ := (Block{c.search, c.replace}).apply(c.content); got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
	for diff, want := range map[string]string{
		"":                             "no block",
		"------- SEARCH\na\n=======\n": "no +++++++ REPLACE",
		"------- SEARCH\n=======\na\n+++++++ REPLACE":                         "nothing to search",
		"------- SEARCH\na\n=======\nb\n=======\n+++++++ REPLACE":             "2 ======= lines",
		"<<<<<<< SEARCH\r\na\r\n=======\r\nb\r\n>>>>>>> REPLACE\r\nstray\r\n": "outside any block",
	} {
		if _, err := Parse(diff); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v", diff, err)
		}
	}
}
