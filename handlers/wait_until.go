package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const (
	minWait, maxWait = time.Second, 600 * time.Second
	defaultWaitLimit = 60 * time.Second
)

func (r *Registry) waitUntil() Tool {
	return Tool{
		Name: "wait_until",
		Doc: "Waits until every given condition holds, and then shows the run's new output. With only run_id it waits for that run's end. " +
			"With only duration it pauses; prefer a condition to guessing a time.",
		Params: []Param{
			{Name: "duration", Alias: "seconds", Type: Seconds, Doc: fmt.Sprintf("the pause, or the limit for a condition (default %g), from %g to %g",
				defaultWaitLimit.Seconds(), minWait.Seconds(), maxWait.Seconds())},
			{Name: "reason", Doc: "shown to the user"},
			{Name: "run_id", Doc: `the run to follow, or "last"`},
			{Name: "until", Type: Pattern, Doc: "a line of the run's output matches, earlier lines included"},
			{Name: "port", Type: Int, Doc: "this port on loopback accepts a connection"},
			{Name: "file", Doc: "this file exists"},
		},
		Example: `<wait_until run_id="run_1" duration="120" reason="letting the tests finish"/>`,
		Check: func(args Args) error {
			if port := args.Int("port"); args.Has("port") && (port < 1 || port > 65535) {
				return fmt.Errorf("port=%d is not between 1 and 65535", port)
			}
			if !args.Has("duration") && !hasCondition(args) {
				return errors.New("it needs a duration, or a condition: run_id, until, port or file")
			}
			if followsRun(args) {
				return r.checkRunID(args)
			}
			return nil
		},
		Run: r.wait,
	}
}

func followsRun(args Args) bool { return args.Has("run_id") || args.Has("until") }

func hasCondition(args Args) bool { return followsRun(args) || args.Has("port") || args.Has("file") }

func (r *Registry) checkRunID(args Args) error {
	_, err := r.runs.find(args.String("run_id"))
	return err
}

func (r *Registry) wait(ctx context.Context, args Args) protocol.Result {
	var run *run
	if followsRun(args) {
		var err error
		if run, err = r.runs.find(args.String("run_id")); err != nil {
			return failure("wait_until failed: %v", err)
		}
	}
	asked := cmp.Or(args.Duration("duration"), defaultWaitLimit)
	limit, started := min(max(asked, minWait), maxWait), time.Now()
	conditions, unmet := r.await(ctx, limit, run, args)

	status, text := protocol.OK, "[waited "+r.showElapsed(time.Since(started))
	switch {
	case ctx.Err() != nil:
		status, text = protocol.Canceled, text+"; canceled]"
	case unmet != nil && run != nil && !run.State().Live:
		status, text = protocol.Failed, text+"; "+run.id+" ended first; not met: "+describe(unmet)+"]"
	case unmet != nil:
		status, text = protocol.Failed, text+"; not met: "+describe(unmet)+"]"
	case conditions != nil:
		text += "; met: " + describe(conditions) + "]"
	default:
		text += "]"
	}
	if limit < asked {
		text += fmt.Sprintf("\n[duration was cut to %g, the maximum]", limit.Seconds())
	} else if limit > asked {
		text += fmt.Sprintf("\n[duration was raised to %g, the minimum]", limit.Seconds())
	}
	if run == nil {
		return protocol.Result{Status: status, Text: text}
	}
	p := run.report()
	p.text = text + "\n" + p.text
	p.addFollowUp()
	if !p.addNewOutput(bothStreams, (*view.View).Preview) {
		p.add(noNewOutput)
	}
	return p.result(status)
}

// await does the waiting. The run may be nil.
func (r *Registry) await(ctx context.Context, limit time.Duration, run *run, args Args) (conditions, unmet []condition) {
	waiting, stop := context.WithTimeout(ctx, limit)
	defer stop()
	if pattern := args.Regexp("until"); pattern != nil {
		matched, unwatch := run.watch(pattern)
		defer unwatch()
		conditions = append(conditions, closing(fmt.Sprintf("a line matches %.200q", pattern), matched))
	}
	if args.Has("port") {
		conditions = append(conditions, portOpen(args.Int("port")))
	}
	if file := args.String("file"); file != "" {
		conditions = append(conditions, fileExists(file, r.config.absolute(file)))
	}
	switch {
	case run != nil && conditions == nil:
		// A build that leaves a daemon behind has still ended. Only a model that
		// knows of the shell's exit can be waiting for such children.
		end := run.Exited()
		if run.wasSeenExited() {
			end = run.Done()
		}
		conditions = append(conditions, closing(run.id+" has ended", end))
	case run != nil:
		go func() {
			awaitClosed(waiting, run.Done())
			stop()
		}()
	case conditions == nil:
		<-waiting.Done()
	}
	if unmet = awaitAll(waiting, conditions); unmet == nil && args.Has("until") {
		run.linger(ctx)
	}
	return conditions, unmet
}
