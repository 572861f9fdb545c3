package golden

import (
	"regexp"
	"strings"

	"github.com/google/go-cmp/cmp"
)

var (
	sizeLine = regexp.MustCompile(`(?m)^(--std(out|err) .*--|\[… .* …\])$`)
	digits   = regexp.MustCompile(`\d+`)
)

// scrub also masks sizes and offsets, which depend on the masked text's length.
func (o Options) scrub(text string) string {
	scrubbed := o.replaceScrubbed(text)
	if scrubbed == text {
		return text
	}
	return sizeLine.ReplaceAllStringFunc(scrubbed, func(line string) string {
		return digits.ReplaceAllLiteralString(line, "$N")
	})
}

func (o Options) replaceScrubbed(text string) string {
	for _, pattern := range o.Scrub {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			if match == "" {
				return ""
			}
			return "$SCRUBBED"
		})
	}
	return text
}

// lineDiff compares whole lines: left alone, cmp would also take each apart.
func lineDiff(want, got string) string {
	wholeLines := cmp.Comparer(func(a, b string) bool { return a == b })
	return strings.TrimRight(cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n"), wholeLines), "\n")
}
