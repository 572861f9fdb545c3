package runs

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tagrun/tagrun/handlers/internal/lazy"
)

// wholeSize is how much of a file or a diff is shown without a cut.
const wholeSize = 32 << 10

var (
	showers = strings.Fields("cat head tail nl tac grep egrep fgrep rg diff")
	// helpers only lead to what is shown, or head it.
	helpers  = strings.Fields("cd echo true sort uniq cut wc pwd")
	sedQuiet = lazy.Regexp(`^(-[Ers]*n[Eers]*|--quiet|--silent)$`)
)

// onlyShows reports whether a script prints files or changes, and does nothing else.
// Its output is then what the model has asked for, and not a log to pick from.
func onlyShows(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	shows, only := false, true
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			var words []string
			for _, word := range call.Args {
				words = append(words, word.Lit())
			}
			isShower := isShowing(path.Base(words[0]), words[1:])
			shows, only = shows || isShower, only && (isShower || slices.Contains(helpers, words[0]))
			return false
		}
		return only
	})
	return shows && only
}

func isShowing(program string, args []string) bool {
	switch program {
	case "sed":
		return slices.ContainsFunc(args, sedQuiet().MatchString)
	case "git":
		for len(args) > 1 && strings.HasPrefix(args[0], "-") {
			if args[0] == "-C" || args[0] == "-c" {
				args = args[1:]
			}
			args = args[1:]
		}
		return len(args) > 0 && slices.Contains([]string{"diff", "show", "grep", "blame"}, args[0])
	}
	return slices.Contains(showers, program)
}

// wantsTerminal matches how programs complain that they have none.
var wantsTerminal = lazy.Regexp(`(?i)not (a|an interactive|to a|from a|running in a) (tty|terminal)|no tty|` +
	`(tty|terminal) (is )?required|(requires|needs|must be( run)?( in| from)?) an? (interactive )?(tty|terminal)|` +
	`inappropriate ioctl for device|/dev/tty\b|EOF when reading a line|error opening terminal|terminal prompts disabled|` +
	`raw mode is not supported|setRawMode|(cbreak|setupterm|initscr)\(?\)?:? (returned|could not)|open terminal failed`)

// silentPrompt matches bash's read -p, which without a terminal fails and says nothing.
var silentPrompt = lazy.Regexp(`\bread\s+(-\w+\s+)*-\w*p\b`)

func (s *snapshot) lacksTerminal() bool {
	if s.run.terminal != nil || !s.State.Exited || s.State.Code == 0 {
		return false
	}
	const lastWords = 600
	return wantsTerminal().MatchString(s.views[stderr].Tail(0, lastWords)) ||
		wantsTerminal().MatchString(s.views[stdout].Tail(0, lastWords)) ||
		s.State.Code == 1 && s.views[stderr].Size == 0 && silentPrompt().MatchString(s.run.command)
}
