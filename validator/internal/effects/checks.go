package effects

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tagrun/tagrun/validator/internal/trace"
)

// These are the programs whose arguments are a language of their own.

func isPlainShell(args []string) bool {
	options, operands := split(args, "o", true)
	isOdd := func(o option) bool { return !listed("c e u x n o", o.name) || o.name == "o" && o.value != "pipefail" }
	hasCode := slices.ContainsFunc(options, func(o option) bool { return o.name == "c" || o.name == "n" })
	return hasCode && len(operands) > 0 && !strings.HasPrefix(operands[0], "+") && !slices.ContainsFunc(options, isOdd)
}

var assigningFormat = regexp.MustCompile(`%[^a-zA-Z%]*[lhjztL]*n`)

func isPlainFormat(format string) bool {
	return trace.Known(format) && !strings.HasPrefix(format, "-") && !assigningFormat.MatchString(format)
}

// isPlainTest rules out -v, which evaluates the subscript of the name after it.
func isPlainTest(args []string) bool {
	for i, arg := range args {
		mayAskForVariable := arg == "-v" || isUnknown(arg)
		if mayAskForVariable && i+1 < len(args) && (isUnknown(args[i+1]) || strings.Contains(args[i+1], "[")) {
			return false
		}
	}
	return true
}

func isPlainRead(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "[") })
}

var shellOptions = regexp.MustCompile(`^([-+][euxo]+|pipefail|errexit|nounset)$`)

func isPlainSet(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return !shellOptions.MatchString(arg) })
}

// isPlainFind leaves -exec to the step that it starts.
func isPlainFind(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool {
		return listed("-delete -ok -okdir -fls -fprint -fprint0 -fprintf", arg)
	})
}

// isPlainDate allows only a format: any other operand sets the clock.
func isPlainDate(args []string) bool {
	// The value of -I is optional, and so only ever attached.
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-I") })
	options, operands := split(args, "d r f date reference", false)
	if slices.ContainsFunc(options, func(o option) bool { return o.mayBe("s set") }) {
		return false
	}
	return len(operands) == 0 || len(operands) == 1 && strings.HasPrefix(operands[0], "+")
}

// isPlainPager rules out +COMMAND.
func isPlainPager(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "+") })
}

func isPlainGoEnv(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && arg != "-json" })
}

func isConfigQuery(args []string) bool {
	options, operands := split(args, "", false)
	asks := slices.ContainsFunc(options, func(o option) bool { return listed("l list get get-all get-regexp", o.name) })
	// Options end at the first operand, so a later one is a value to set.
	asks = asks && strings.HasPrefix(args[0], "-") && (len(operands) == 0 || !strings.HasPrefix(args[len(args)-1], "-"))
	return asks ||
		len(operands) == 1 && args[len(args)-1] == operands[0] &&
			(strings.Contains(operands[0], ".") || operands[0] == "list") ||
		len(operands) == 2 && operands[0] == "get"
}

var tarListing = regexp.MustCompile(`^-?[vzjJ]*t[vzjJ]*f$`)

func isTarListing(args []string) bool {
	return len(args) == 2 && tarListing.MatchString(args[0]) && !strings.Contains(args[1], ":")
}

const sedOptions = "n e E r s u z quiet silent expression regexp-extended null-data"

// plainSedCommand matches one command that neither writes (w, W, s///w) nor runs (e, s///e).
// A bracket may hide a delimiter from one sed and not from another, so it holds none.
var plainSedCommand = sync.OnceValue(func() *regexp.Regexp {
	until := func(delimiter string) string {
		return `(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n` + delimiter + `])*\]|[^\\\[\n` + delimiter + `])*` + delimiter
	}
	address := `(?:\d+(?:~\d+)?|\$|[+~]\d+|/` + until("/") + `I?)`
	commands := `[pdqQnNlPDhHgGxz=]\d*\s*(?:[;}\n]|$)|[{};]`
	for _, delimiter := range []string{"/", `\|`, "#", ",", "@", "_", "!"} {
		replacement := `(?:\\.|[^\\\n` + delimiter + `])*` + delimiter
		commands += `|[sy]` + delimiter + until(delimiter) + replacement + `[gpiImM\d]*\s*(?:[;}\n]|$)`
	}
	return regexp.MustCompile(`^\s*(?:` + address + `(?:\s*,\s*` + address + `)?)?\s*!?\s*(?:` + commands + `)\s*`)
})

func isPlainSed(args []string) bool {
	options, operands := split(args, "e expression", false)
	var scripts []string
	for _, o := range options {
		if o.name == "e" || o.name == "expression" {
			scripts = append(scripts, o.value)
		}
	}
	if scripts == nil && len(operands) > 0 {
		scripts = operands[:1]
	}
	for script := strings.Join(scripts, "\n"); script != ""; {
		command := plainSedCommand().FindString(script)
		if command == "" {
			return false
		}
		script = script[len(command):]
	}
	return true
}

// activeAwk matches what may run a program or redirect. It does not look into strings,
// so that none can hide anything from it.
var activeAwk = regexp.MustCompile(`(?s)system|getline|@|\\\n|print.*(>|[^|]\|([^|]|$))`)

func isPlainAwk(args []string) bool {
	_, operands := split(args, "F v", true)
	return len(operands) > 0 && !activeAwk.MatchString(operands[0])
}
