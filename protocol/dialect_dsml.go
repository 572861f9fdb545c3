package protocol

import (
	"regexp"
	"strings"
)

// DeepSeek's DSML is the Invoke dialect with a mark before each tag's name:
//
//	<｜DSML｜invoke name="NAME">
//	<｜DSML｜parameter name="KEY" string="true">VALUE</｜DSML｜parameter>
//	</｜DSML｜invoke>

// Some servers double the bars, or change them.
var (
	dsmlMark = regexp.MustCompile(`^[｜|‖]{1,2} ?(?i:DSML) ?[｜|‖]{1,2} ?`)
	dsmlJSON = regexp.MustCompile(`(?i)\sstring\s*=\s*["']?false`)
)

// readDSMLMark returns the length of the mark that text starts with, or 0.
func readDSMLMark(text string, atEOF bool) (length int, certain bool) {
	if c := text[0]; c != '|' && c != "｜"[0] && c != "‖"[0] {
		return 0, true
	}
	near := text[:min(len(text), maxName)]
	if !atEOF && len(near) < maxName && !strings.ContainsAny(near, "<>\n") {
		return 0, false
	}
	return len(dsmlMark.FindString(near)), true
}

func holdsJSON(parameter wholeTag) bool {
	return parameter.prefix == dsml && dsmlJSON.MatchString(parameter.rest)
}
