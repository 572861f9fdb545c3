package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/validator"
)

// MaxCommand stays clear of the 128 KiB that Linux allows one argument.
const MaxCommand = 100 << 10

// A Caller is the table as one call may use it.
type Caller struct {
	table  *Table
	turn   *Turn
	callID int
}

// Caller returns the table for the call with the given id.
func (t *Table) Caller(turn *Turn, callID int) Caller { return Caller{t, turn, callID} }

// A Command is a script for bash, and when its call returns.
type Command struct {
	Script  string
	Dir     string        // as a model writes it; "" is the workspace
	Timeout time.Duration // kills it and all that it started; 0 for never

	Window time.Duration  // the call returns after this long, and the command goes on
	Until  *regexp.Regexp // if set, it returns as soon as a line matches
	// Background says that the command is meant to outlast its call.
	Background bool
}

// markdownCode matches a fenced block or a code span.
var markdownCode = regexp.MustCompile("^\\s*(```|`[^`]*`\\s*$)")

// Check says why a command may not run: a [report.Refusal] if the policy forbids it.
func (c Caller) Check(command Command) error {
	switch script := command.Script; {
	case strings.TrimSpace(script) == "":
		return errors.New("the command is empty")
	case len(script) > MaxCommand:
		return fmt.Errorf("the command is longer than the limit of %d KiB; put it in a file with write_file",
			MaxCommand>>10)
	case strings.IndexByte(script, 0) >= 0:
		return errors.New("the command holds a NUL byte")
	case markdownCode.MatchString(script):
		return errors.New("the command is wrapped in backticks, so bash would run what it prints; leave the Markdown out")
	}
	config := &c.table.config
	dir := config.Absolute(command.Dir)
	if info, err := os.Stat(dir); err != nil {
		return fmt.Errorf("cwd=%.200q does not exist or cannot be entered: %w", cmp.Or(command.Dir, "."), errors.Unwrap(err))
	} else if !info.IsDir() {
		return fmt.Errorf("cwd=%.200q is not a folder", command.Dir)
	}
	verdict := config.Policy.Check(command.Script, validator.Scope{Dir: dir, Env: config.Env, HostPID: os.Getpid()})
	if !verdict.Allowed() {
		return report.Refusal(fmt.Sprintf("%s: %s. No part of the command ran. %s",
			verdict.Rule, verdict.Reason, verdict.Advice))
	}
	return nil
}

// Execute checks a command, starts it and waits for its window. The end of the
// context kills it. The error says why nothing was started.
func (c Caller) Execute(ctx context.Context, command Command) (protocol.Result, error) {
	if err := c.Check(command); err != nil {
		return protocol.Result{}, err
	}
	run, err := c.table.add(func(id string) (*Run, error) { return start(&c.table.config, id, c.callID, command) })
	if err != nil {
		return protocol.Result{}, err
	}
	c.turn.started = append(liveAmong(c.turn.started), run)
	result := run.awaitWindow(ctx, command)
	if result.Status == protocol.Running && !command.Background && command.Until == nil {
		c.turn.overdue = run
	}
	return result, nil
}

// Find returns a run by its id. It takes "last" and "" for the newest.
func (c Caller) Find(id string) (*Run, error) { return c.table.find(id) }

// Recent returns the newest runs, oldest first, after any older ones that are live.
func (c Caller) Recent() []*Run {
	runs := c.table.all()
	older := max(len(runs)-Recent, 0)
	return append(liveAmong(runs[:older]), runs[older:]...)
}
