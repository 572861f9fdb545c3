package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const (
	minWait, maxWait = time.Second, 600 * time.Second
	defaultWaitLimit = 60 * time.Second
	// No event tells of a new listener, so a port is tried again and again.
	portInterval = 25 * time.Millisecond
	dialTimeout  = 250 * time.Millisecond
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
			if args.Has("run_id") || args.Has("until") {
				return r.checkRunID(args)
			}
			return nil
		},
		Run: r.wait,
	}
}

func hasCondition(args Args) bool {
	return args.Has("run_id") || args.Has("until") || args.Has("port") || args.Has("file")
}

func (r *Registry) checkRunID(args Args) error {
	_, err := r.runs.find(args.String("run_id"))
	return err
}

// A condition can be asked at any time; changed says when to ask again.
type condition struct {
	name    string
	holds   func() bool
	changed func(context.Context)
}

func (r *Registry) wait(ctx context.Context, args Args) protocol.Result {
	asked := cmp.Or(args.Duration("duration"), defaultWaitLimit)
	limit := min(max(asked, minWait), maxWait)
	started := time.Now()
	waiting, stop := context.WithTimeout(ctx, limit)
	defer stop()

	var run *run
	var conditions []condition
	if args.Has("run_id") || args.Has("until") {
		var err error
		if run, err = r.runs.find(args.String("run_id")); err != nil {
			return failure("wait_until failed: %v", err)
		}
	}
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
	unmet := awaitAll(waiting, conditions)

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

// awaitAll returns the conditions that do not hold when the context ends, or
// nil as soon as all hold at once.
func awaitAll(ctx context.Context, conditions []condition) []condition {
	for {
		final := ctx.Err() != nil
		var unmet []condition
		for _, c := range conditions {
			if !c.holds() {
				unmet = append(unmet, c)
			}
		}
		if unmet == nil || final {
			return unmet
		}
		unmet[0].changed(ctx)
	}
}

func describe(conditions []condition) string {
	var names []string
	for _, c := range conditions {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

func closing(name string, c <-chan struct{}) condition {
	return condition{name, func() bool { return isClosed(c) }, func(ctx context.Context) { awaitClosed(ctx, c) }}
}

func awaitClosed(ctx context.Context, c <-chan struct{}) {
	select {
	case <-c:
	case <-ctx.Done():
	}
}

func pause(ctx context.Context, d time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-ctx.Done()
}

func portOpen(port int) condition {
	accepts := func(host string) bool {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(port)), dialTimeout)
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
	return condition{
		fmt.Sprintf("port %d accepts connections", port),
		func() bool { return accepts("127.0.0.1") || accepts("::1") },
		func(ctx context.Context) { pause(ctx, portInterval) },
	}
}

func fileExists(name, path string) condition {
	return condition{fmt.Sprintf("file %.200q exists", name), func() bool { return exists(path) }, func(ctx context.Context) { awaitCreation(ctx, path) }}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
