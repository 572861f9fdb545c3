package runs

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/shell"
)

const (
	maxEcho  = 600
	maxTitle = 120
)

// The streams of a run, as indexes.
const (
	stdout = iota
	stderr
)

var (
	streamNames = [...]string{stdout: "stdout", stderr: "stderr"}
	bothStreams = []int{stdout, stderr}
)

// A Run is a command as the model knows it. It is safe for concurrent use.
type Run struct {
	config  *Config
	id      string
	callID  int // of the call that started it
	command string
	process *shell.Run

	returned chan struct{} // closed when that call has its result
	outlived bool          // it was still live then; set before returned is closed
	finished chan struct{} // closed when it has ended, and all its events are out

	mu   sync.Mutex
	told knowledge

	emitting sync.Mutex
	emitted  [2]int64 // how much of each stream has become events
}

// knowledge is what the model has been told of a run.
type knowledge struct {
	bytes  [2]int64 // of each stream
	exited bool     // the shell has ended
	ended  bool     // all its processes have
}

func start(config *Config, id string, callID int, command Command) (*Run, error) {
	dir := config.Absolute(command.Dir)
	process, err := config.Shell.Start(shell.Command{
		Script: command.Script, Dir: dir, Env: append(slices.Clip(config.Env), "PWD="+dir), Timeout: command.Timeout,
		Old: config.Alias.Real, New: config.Alias.Shown,
	})
	if err != nil {
		return nil, err
	}
	run := &Run{
		config: config, id: id, callID: callID, process: process,
		command:  strings.Clone(command.Script), // which frees the parser's window
		returned: make(chan struct{}), finished: make(chan struct{}),
	}
	go run.emitEvents()
	return run, nil
}

func (r *Run) streams() [2]*shell.Stream { return [2]*shell.Stream{r.process.Stdout, r.process.Stderr} }

func (r *Run) view(stream int) *view.View {
	return view.Of(r.streams()[stream], r.config.Secrets, r.process.State().Live)
}

func (r *Run) known() knowledge {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.told
}

// shownCommand is masked before anything cuts it, which could split a secret.
func (r *Run) shownCommand() string {
	return view.Visible(r.config.Secrets.Mask(r.config.Alias.Apply(r.command)))
}

func (r *Run) title() string {
	return view.Cut(strings.Join(strings.Fields(r.shownCommand()), " "), maxTitle)
}

func (r *Run) statusLine() string { return r.config.Wording.StatusLine(r.id, r.process.State()) }

// String returns the run's status line and the start of its command.
func (r *Run) String() string { return r.statusLine() + " $ " + r.title() }

// awaitWindow is the rest of the call that started the run.
func (r *Run) awaitWindow(ctx context.Context, command Command) protocol.Result {
	defer close(r.returned)
	window, stop := context.WithTimeout(ctx, command.Window)
	defer stop()
	matched := false
	if command.Until == nil {
		awaitClosed(window, r.process.Exited())
	} else {
		// Unlike the shell's exit, this waits for children too: the line may be theirs.
		search := r.search(window, command.Until)
		awaitClosed(window, search.over)
		if matched = isClosed(search.matched); matched {
			r.linger(ctx)
		}
	}
	canceled := ctx.Err() != nil && r.process.State().Live
	if canceled {
		r.process.Kill(canceledReason)
	}
	if r.process.State().KilledFor != "" {
		<-r.process.Done()
	}

	s := r.snapshot()
	r.outlived = s.State.Live
	s.Command, s.Unmatched = view.Cut(r.shownCommand(), maxEcho), command.Until != nil && !matched
	s.addFollowUp()
	s.addUnseen(bothStreams, (*view.View).Preview)
	if canceled {
		return s.result(protocol.Canceled)
	}
	status, _ := report.Outcome(s.State)
	return s.result(status)
}

// linger gives a run a moment after a matching line, so that a result does not
// race with the rest of that burst of output, or with an exit right behind it.
func (r *Run) linger(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, r.config.Linger)
	defer cancel()
	awaitClosed(ctx, r.process.Done())
}

// Stop kills the run and every process that it started, and reports its end.
func (r *Run) Stop() protocol.Result {
	wasLive := r.process.State().Live
	r.process.Kill("stop_command")
	<-r.process.Done()
	s := r.snapshot()
	s.WasOver = !wasLive
	s.addUnseen(bothStreams, (*view.View).Preview)
	if s.State.Survivors != nil {
		return s.result(protocol.Failed)
	}
	return s.result(protocol.OK)
}
