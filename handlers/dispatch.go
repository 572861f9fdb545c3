package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

// A Batch ties the calls of one turn together. It serves one call at a time.
type Batch struct {
	// Live says that the model wrote the next call without seeing the results
	// of the earlier ones, and so counts on their commands having finished.
	Live bool

	started []*run
	awaited *run // outlasted its window without being meant to
}

// Kill kills the runs that the batch started, and waits for them.
func (b *Batch) Kill() {
	for _, run := range b.started {
		run.Kill(canceledReason)
	}
	for _, run := range b.started {
		<-run.reported
	}
	b.started = nil
}

const canceledReason = "canceled"

// A refusal is a Check error that is about policy, not about form.
type refusal string

func (r refusal) Error() string { return string(r) }

// Dispatch takes a call to its result and emits both. It numbers the call if
// its ID is 0. The batch may be nil.
func (r *Registry) Dispatch(ctx context.Context, batch *Batch, call protocol.Call) protocol.Result {
	tool := r.find(strings.ToLower(call.Tool))
	if tool != nil {
		call.Tool = tool.Name
	}
	r.number(&call)
	r.events.emitCall(protocol.CallEvent, call)
	return r.conclude(call, r.handle(ctx, cmp.Or(batch, &Batch{}), tool, call))
}

// Withhold answers a call that the parser found invalid or skipped.
func (r *Registry) Withhold(call protocol.Call, status protocol.Status, message string) protocol.Result {
	r.number(&call)
	r.Emit(protocol.Event{Kind: protocol.ProblemEvent, ID: call.ID, Tool: call.Tool, Line: call.Line, Message: message})
	return r.conclude(call, protocol.Result{Status: status, Text: message})
}

func (r *Registry) number(call *protocol.Call) {
	if call.ID == 0 {
		call.ID = int(r.lastCall.Add(1))
	}
}

func (r *Registry) handle(ctx context.Context, batch *Batch, tool *Tool, call protocol.Call) (result protocol.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failure("%s failed: panic: %v", call.Tool, cause)
		}
	}()
	if ctx.Err() != nil {
		return notStarted
	}
	if tool == nil {
		var names []string
		for _, tool := range r.tools {
			names = append(names, tool.Name)
		}
		return answer(protocol.Invalid, "There is no tool %.64q. The tools are %s.", call.Tool, strings.Join(names, ", "))
	}
	if awaited := batch.awaited; tool.Mutates && batch.Live && awaited != nil && !awaited.State().Exited {
		return answer(protocol.Skipped, `%s not run: %s is still running, and this call may count on its end. Wait with <wait_until run_id="%[2]s"/>, then send it again.`, tool.Name, awaited.id)
	}
	args, unknown, err := tool.bind(call)
	args.batch = batch
	if err == nil && tool.Check != nil {
		err = tool.Check(args)
	}
	if err != nil {
		result = tool.reject(err)
	} else {
		result = r.approveAndRun(ctx, tool, call, args)
	}
	if unknown != nil {
		result.Text = withLine(result.Text, "[ignored unknown attribute: "+strings.Join(unknown, ", ")+"]")
	}
	return result
}

var notStarted = protocol.Result{Status: protocol.Canceled, Text: "Canceled before it started."}

func (r *Registry) approveAndRun(ctx context.Context, tool *Tool, call protocol.Call, args Args) protocol.Result {
	if tool.Mutates && r.config.Approve != nil {
		r.events.emitCall(protocol.ApprovalEvent, call)
		call.Attrs = slices.Clone(call.Attrs)
		if approved := r.config.Approve(ctx, call); ctx.Err() != nil {
			return notStarted
		} else if !approved {
			return tool.reject(refusal("the user declined it. Ask what they want instead."))
		}
	}
	return tool.Run(ctx, args)
}

func (t Tool) reject(err error) protocol.Result {
	if _, refused := errors.AsType[refusal](err); refused {
		return answer(protocol.Refused, "%s refused: %v", t.Name, err)
	}
	return answer(protocol.Invalid, "%s is invalid: %v. Nothing was done. The right form: %s", t.Name, err, t.rightForm())
}

func (r *Registry) conclude(call protocol.Call, result protocol.Result) protocol.Result {
	result.ID, result.Tool, result.Status = call.ID, call.Tool, cmp.Or(result.Status, protocol.OK)
	result.Text = r.polish(result.Text)
	r.Emit(protocol.Event{
		Kind: protocol.ResultEvent, ID: result.ID, Tool: result.Tool, Status: result.Status,
		RunID: result.RunID, ExitCode: result.ExitCode, Text: result.Text,
	})
	return result
}

// polish makes any tool's text fit for the model. Cleaning may join a secret.
func (r *Registry) polish(text string) string { return r.secrets.Mask(view.Clean(r.disguise(text))) }

// disguise hides the workspace's path, if asked to, and secrets.
func (r *Registry) disguise(text string) string {
	if r.config.DirAlias != "" {
		text = strings.ReplaceAll(text, r.config.Dir, r.config.DirAlias)
	}
	return r.secrets.Mask(text)
}

func answer(status protocol.Status, format string, args ...any) protocol.Result {
	return protocol.Result{Status: status, Text: fmt.Sprintf(format, args...)}
}

func failure(format string, args ...any) protocol.Result {
	return answer(protocol.Failed, format, args...)
}

// withLine appends more to text on a line of its own.
func withLine(text, more string) string {
	if text == "" || more == "" || strings.HasSuffix(text, "\n") {
		return text + more
	}
	return text + "\n" + more
}
