package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tagrun/tagrun/protocol"
)

const (
	warnAfter   = 3 // equal turns in a row
	giveUpAfter = 5

	repeatNote = "You have repeated the same calls with the same results. Try something else, or say what blocks you.\n"
	alreadyRan = " not run again: it ran before your last reply broke off, and its result is above."
)

// A repeatGuard compares each turn of a loop with the one before it.
type repeatGuard struct {
	calls       []string // of this turn
	beforeBreak []string // calls that ran in a reply that then broke off
	previous    string
	equalTurns  int
}

// screen notes a call, and withholds it if the model only repeats it because
// it is starting a broken reply over.
func (g *repeatGuard) screen(token protocol.Token) protocol.Token {
	call := fmt.Sprint(token.Call.Tool, token.Call.Attrs, token.Call.Body)
	g.calls = append(g.calls, call)
	if i := slices.Index(g.beforeBreak, call); i >= 0 {
		g.beforeBreak = slices.Delete(g.beforeBreak, i, i+1)
		return protocol.Token{Kind: protocol.SkippedToken, Call: token.Call, Text: token.Call.Tool + alreadyRan}
	}
	return token
}

// incidental matches what differs between two runs of one command.
var incidental = regexp.MustCompile(`\b(in|after|waited) [\d.]+m?s\b|run_\d+|kill -- -\d+|at line \d+`)

// endTurn returns how many turns in a row have been like this one.
func (g *repeatGuard) endTurn(results []protocol.Result, interrupted bool) int {
	gist := fmt.Sprint(g.calls) + incidental.ReplaceAllString(protocol.Block(results), "")
	if g.equalTurns++; gist != g.previous || slices.ContainsFunc(results, isPatience) {
		g.equalTurns = 1
	}
	if g.beforeBreak = append(g.beforeBreak, g.calls...); !interrupted {
		g.beforeBreak = nil
	}
	g.previous, g.calls = gist, nil
	return g.equalTurns
}

// isPatience spares a model that keeps waiting for a quiet command.
func isPatience(r protocol.Result) bool {
	return r.Tool == "wait_until" && r.Status == protocol.Failed && strings.Contains(r.Text, "[still running after ")
}
