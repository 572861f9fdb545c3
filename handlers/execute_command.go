package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/shell"
	"github.com/tagrun/tagrun/validator"
)

// maxCommand stays clear of the 128 KiB that Linux allows one argument.
const maxCommand = 100 << 10

func (r *Registry) executeCommand() Tool {
	tool := Tool{
		Name: "execute_command",
		Doc: fmt.Sprintf("Runs a command in a new bash, with no input and no terminal; cd and variables do not carry over. "+
			"It returns when the command ends or after %g s, and then the command keeps running under its run_id. "+
			"You see up to %d KiB of each stream: the start, the end and what explains a failure. "+
			"Heredocs and code of several lines after python -c or node -e are refused; use write_file.",
			r.config.Window.Seconds(), view.PreviewSize>>10),
		Params: []Param{
			{Name: "cwd", Doc: "the folder to run in, relative to the workspace"},
			{Name: "background", Type: Bool, Doc: fmt.Sprintf("for servers and watchers: return after %g s at most", r.config.BackgroundWindow.Seconds())},
			{Name: "timeout_seconds", Type: Seconds, Doc: "kill the command, and all it started, after this long"},
			{Name: "until", Type: Pattern, Doc: "return as soon as a line of output matches"},
		},
		Body:    "command",
		Example: `<execute_command cwd="."><![CDATA[ls -l]]></execute_command>`,
		Mutates: true,
		Check:   r.checkCommand,
	}
	tool.Run = func(ctx context.Context, args Args) protocol.Result {
		run, err := r.start(args)
		if _, refused := errors.AsType[refusal](err); refused {
			return tool.reject(err)
		} else if err != nil {
			return failure("execute_command failed: %v", err)
		}
		return r.awaitCommand(ctx, run, args)
	}
	return tool
}

// markdownCode matches a fenced block or a code span.
var markdownCode = regexp.MustCompile("^\\s*(```|`[^`]*`\\s*$)")

func (r *Registry) checkCommand(args Args) error {
	switch command := args.Body; {
	case strings.TrimSpace(command) == "":
		return errors.New("the command is empty")
	case len(command) > maxCommand:
		return fmt.Errorf("the command is longer than the limit of %d KiB; put it in a file with write_file", maxCommand>>10)
	case strings.IndexByte(command, 0) >= 0:
		return errors.New("the command holds a NUL byte")
	case markdownCode.MatchString(command):
		return errors.New("the command is wrapped in backticks, so bash would run what it prints; leave the Markdown out")
	}
	dir := r.config.absolute(args.String("cwd"))
	if info, err := os.Stat(dir); err != nil {
		return fmt.Errorf("cwd=%.200q does not exist or cannot be entered: %w", cmp.Or(args.String("cwd"), "."), errors.Unwrap(err))
	} else if !info.IsDir() {
		return fmt.Errorf("cwd=%.200q is not a folder", args.String("cwd"))
	}
	if verdict := r.config.Policy.Check(args.Body, validator.Scope{Dir: dir, Env: r.env, HostPID: os.Getpid()}); !verdict.Allowed() {
		return refusal(fmt.Sprintf("%s: %s. No part of the command ran. %s", verdict.Rule, verdict.Reason, verdict.Advice))
	}
	return nil
}

func (r *Registry) start(args Args) (*run, error) {
	dir := r.config.absolute(args.String("cwd"))
	command := shell.Command{Script: args.Body, Dir: dir, Env: append(r.env, "PWD="+dir), Timeout: args.Duration("timeout_seconds")}
	if r.config.DirAlias != "" {
		command.Old, command.New = r.config.Dir, r.config.DirAlias
	}
	started, err := r.runs.add(func() (*run, error) {
		process, err := r.shell.Start(command)
		return &run{
			Run: process, registry: r, command: strings.Clone(args.Body), callID: args.callID,
			answered: make(chan struct{}), reported: make(chan struct{}),
		}, err
	})
	if err != nil {
		return nil, err
	}
	args.batch.started = append(liveAmong(args.batch.started), started)
	go started.forward()
	return started, nil
}

func (r *Registry) awaitCommand(ctx context.Context, run *run, args Args) protocol.Result {
	defer close(run.answered)
	window := r.config.Window
	if args.Bool("background") {
		window = r.config.BackgroundWindow
	}
	timer := time.NewTimer(window)
	defer timer.Stop()
	ended := run.Exited()
	var matched <-chan struct{}
	if args.Has("until") {
		var stop func()
		matched, stop = run.watch(args.Regexp("until"))
		defer stop()
		ended = run.Done() // the line may come from a child that the shell left
	}
	canceled := false
	select {
	case <-ended:
	case <-matched:
		run.linger(ctx)
	case <-timer.C:
	case <-ctx.Done():
		run.Kill(canceledReason)
		canceled = true
	}
	if run.State().KilledFor != "" {
		<-run.Done()
	}

	p := run.report()
	run.detached = p.state.Live
	status, _ := outcome(p.state)
	if canceled {
		status = protocol.Canceled
	} else if status == protocol.Running && !args.Bool("background") && !args.Has("until") {
		args.batch.awaited = run
	}
	p.text = run.echo() + "\n" + p.text
	if args.Has("until") && !isClosed(matched) {
		p.add("[no line has matched until]")
	}
	p.addFollowUp()
	p.addNewOutput(bothStreams, (*view.View).Preview)
	return p.result(status)
}

// linger gives a run a moment after a matching line, so that a result does not
// race with the rest of that burst of output, or with an exit right behind it.
func (r *run) linger(ctx context.Context) {
	moment := 20 * time.Millisecond
	if r.registry.config.Stable {
		moment *= 10
	}
	ctx, cancel := context.WithTimeout(ctx, moment)
	defer cancel()
	awaitClosed(ctx, r.Done())
}

// watch closes matched once a line that either stream keeps, or gets, matches.
func (r *run) watch(pattern *regexp.Regexp) (matched <-chan struct{}, stop func()) {
	found := make(chan struct{})
	announce := sync.OnceFunc(func() { close(found) })
	var stops [2]func()
	for i, stream := range r.streams() {
		matcher := view.NewMatcher(pattern)
		stops[i] = stream.Follow(func(offset int64, data []byte) {
			if !isClosed(found) && matcher.Feed(offset, data) {
				announce()
			}
		})
	}
	return found, func() {
		stops[0]()
		stops[1]()
	}
}
