package trace

import (
	"slices"
	"strings"
)

// Operands returns the arguments that are no options, wherever they stand.
// The options named in valued take the next argument as their value.
func Operands(args []string, valued ...string) []string {
	var operands []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(operands, args[i+1:]...)
		case !isOption(arg):
			operands = append(operands, arg)
		case slices.Contains(valued, arg):
			i++
		}
	}
	return operands
}

// HasOption reports whether args hold one of the short options, alone or in a
// cluster, or one of the long ones.
func HasOption(args []string, short string, long ...string) bool {
	for _, arg := range args {
		switch {
		case arg == "--":
			return false
		case strings.HasPrefix(arg, "--"):
			if name, _, _ := strings.Cut(arg[2:], "="); slices.Contains(long, name) {
				return true
			}
		case isOption(arg) && strings.ContainsAny(arg[1:], short):
			return true
		}
	}
	return false
}

// ValuesOf returns what is given to an option, which may end a cluster.
func ValuesOf(args []string, short byte, long string) (values []string) {
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, long+"="); ok {
			values = append(values, value)
		} else if i+1 < len(args) && (arg == long || isOption(arg) && arg[1] != '-' && arg[len(arg)-1] == short) {
			values = append(values, args[i+1])
		}
	}
	return values
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// An option is one letter, or a long name without its dashes.
type option struct{ name, value string }

type options []option

// leadingOptions reads options up to the first operand, as getopt does.
// valued lists, between spaces, the names of those that take a value.
func leadingOptions(args []string, valued string) (found options, rest []string) {
	takesValue := func(name string) bool { return listed(valued, name) }
	next := func() (value string) {
		if len(args) > 0 {
			value, args = args[0], args[1:]
		}
		return value
	}
	for len(args) > 0 && isOption(args[0]) {
		arg := next()
		if arg == "--" {
			break
		}
		if long, ok := strings.CutPrefix(arg, "--"); ok {
			name, value, attached := strings.Cut(long, "=")
			if !attached && takesValue(name) {
				value = next()
			}
			found = append(found, option{name, value})
			continue
		}
		for i := 1; i < min(len(arg), 32); i++ {
			o := option{name: arg[i : i+1]}
			if takesValue(o.name) {
				if o.value = arg[i+1:]; o.value == "" {
					o.value = next()
				}
				i = len(arg)
			}
			found = append(found, o)
		}
	}
	return found, args
}

// get returns the value of the first option with one of the listed names.
func (opts options) get(names string) (string, bool) {
	for _, o := range opts {
		if listed(names, o.name) {
			return o.value, true
		}
	}
	return "", false
}

func (opts options) has(names string) bool {
	_, ok := opts.get(names)
	return ok
}

func listed(list, name string) bool {
	for word := range strings.FieldsSeq(list) {
		if word == name {
			return true
		}
	}
	return false
}
