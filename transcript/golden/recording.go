package golden

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/transcript/record"
)

func (o Options) replayRecording(ctx context.Context, path string) (warning string, err error) {
	recording, err := record.Open(path)
	if err != nil {
		return "", err
	}
	if recording.Truncated {
		warning = path + " was cut short; replaying it up to its last whole entry"
	}
	// The caller may tighten the recorded policy, never loosen it.
	config := recording.Config
	config.Policy.Deny = slices.Concat(config.Policy.Deny, o.Config.Policy.Deny)
	config.Sandbox = config.Sandbox || o.Config.Sandbox
	config.Tools, config.Lender, config.Approve = o.Config.Tools, o.Config.Lender, o.Config.Approve
	config.Replaying = true
	if !config.Stable {
		// Showing the old path keeps sizes, offsets and cuts as they were.
		config.DirAlias = recording.Config.Dir
	}
	return warning, inWorkspace(path, func(dir string) error {
		config.Dir = dir
		relocate := relocator(recording.Config.Dir, dir)
		return o.withSession(config, func(session *transcript.Session) error {
			var mismatches []error
			for i, turn := range recording.Turns {
				for j, step := range turn.Steps {
					if mismatch := o.replayStep(ctx, session, step, relocate); ctx.Err() != nil {
						return ctx.Err()
					} else if mismatch != nil {
						mismatches = append(mismatches, fmt.Errorf("%s: turn %d, call %d (%s) differs from its recorded result: %w",
							path, i+1, j+1, step.Call.Tool, mismatch))
					}
				}
			}
			return errors.Join(mismatches...)
		})
	})
}

// relocator keeps a call that names the recorded workspace out of it.
func relocator(from, to string) func(string) string {
	if len(from) < 2 {
		return func(text string) string { return text }
	}
	mention := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(from) + `([^\w.-]|$)`)
	return func(text string) string {
		return mention.ReplaceAllString(text, "${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}")
	}
}

// replayStep runs only a call that ran to a result then, and returns any mismatch.
func (o Options) replayStep(
	ctx context.Context, session *transcript.Session, step record.Step, relocate func(string) string,
) error {
	want, call := step.Result, protocol.Call{Tool: step.Call.Tool, Body: relocate(step.Call.Body)}
	for _, attr := range step.Call.Attrs {
		call.Attrs = append(call.Attrs, protocol.Attr{Name: attr.Name, Value: relocate(attr.Value)})
	}
	if want == nil {
		return nil
	}
	if !slices.Contains([]protocol.Status{protocol.OK, protocol.Failed, protocol.Running, protocol.Killed}, want.Status) {
		if want.RunID != "" && call.Tool == "execute_command" {
			// It was canceled, but took an id that later runs count from.
			session.Call(ctx, protocol.Call{Tool: call.Tool, Body: "true"})
		}
		return nil
	}
	then, now := o.comparable(*want), o.comparable(session.Call(ctx, call))
	if why := o.compare(session, then, now); why != nil {
		return fmt.Errorf("%w (-want +got):\n%s", why, lineDiff(then.XML(), now.XML()))
	}
	return nil
}

// What a stable session leaves out, in the lines that tagrun itself writes.
var (
	elapsed = regexp.MustCompile(`(?m)^(\[(?:exit \d+ in|exit killed \([^)]*\) after|still running after|waited)) [\d.]+m?s`)
	group   = regexp.MustCompile(`(?m)(kill -- -)\d+\]$`)
)

func (o Options) comparable(result protocol.Result) protocol.Result {
	result.Text = o.scrub(group.ReplaceAllString(elapsed.ReplaceAllString(result.Text, "$1 $$TIME"), "${1}$$PGID]"))
	return result
}
