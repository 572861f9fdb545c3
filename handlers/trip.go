package handlers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/protocol"
)

// A trip is one call on the road that every call takes: binding, the tool's
// checks, approval, running. It belongs to the goroutine that dispatches it.
type trip struct {
	registry *Registry
	batch    *Batch
	call     protocol.Call

	tool            *Tool // nil if there is none of that name
	malformed       error // why the call's arguments cannot be read
	awaitedApproval time.Duration
}

// resolve finds the tool, and gives the call the shape that events show.
func (t *trip) resolve() {
	if t.tool = t.registry.tools.find(strings.ToLower(t.call.Tool)); t.tool == nil {
		return
	}
	t.call.Tool = t.tool.Name
	if t.call.Arguments != nil {
		t.call, t.malformed = t.tool.withArguments(t.call)
	}
}

func (t *trip) travel(ctx context.Context) (result protocol.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = report.Failure(t.call.Tool, fmt.Errorf("panic: %v", cause))
		}
	}()
	// An observer that could not record the call has ended the context by now.
	if ctx.Err() != nil || t.registry.open.Err() != nil {
		return report.NotStarted()
	}
	if t.tool == nil {
		return report.UnknownTool(t.call.Tool, t.registry.tools.names())
	}
	if overdue := t.batch.runs.Overdue(); overdue != "" && t.tool.Mutates && t.batch.Live {
		return report.Premature(t.tool.Name, overdue, `<wait_until run_id="`+overdue+`"/>`)
	}
	args, unknown, err := t.tool.bind(t.call)
	args.kit = t.registry.kitFor(t.batch, t.call)
	if err = cmp.Or(t.malformed, err); err == nil && t.tool.Check != nil {
		err = t.tool.Check(args)
	}
	if err != nil {
		result = report.Rejected(t.tool.Name, err, t.rightForm())
	} else {
		result = t.approveAndRun(ctx, args)
	}
	result.Text = report.Join(result.Text, report.Ignored(unknown))
	return result
}

// rightForm is the tool's example, in the form that the call came in.
func (t *trip) rightForm() string {
	if t.call.Arguments != nil {
		return t.tool.argumentsOf(t.tool.exampleCall())
	}
	return t.tool.rightForm()
}

func (t *trip) approveAndRun(ctx context.Context, args Args) protocol.Result {
	approved := !t.tool.Mutates || t.approve(ctx)
	if ctx.Err() != nil {
		return report.NotStarted()
	}
	if !approved {
		return report.Declined(t.tool.Name)
	}
	done, open := t.registry.beginWork()
	if !open {
		return report.NotStarted()
	}
	defer done()
	return t.tool.Run(ctx, args)
}

func (t *trip) approve(ctx context.Context) bool {
	ask := t.registry.config.Approve
	if ask == nil {
		return true
	}
	asked := time.Now()
	defer func() { t.awaitedApproval = time.Since(asked) }()
	t.registry.events.EmitCall(protocol.ApprovalEvent, t.call)
	call := t.call
	call.Attrs = slices.Clone(call.Attrs) // the hook cannot change what runs
	return ask(ctx, call)
}
