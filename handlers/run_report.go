package handlers

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/shell"
)

const (
	maxEcho  = 600
	maxTitle = 120
)

// echo shows the command. It is masked first, since a cut could split a secret.
func (r *run) echo() string {
	return "$ " + view.Cut(view.Visible(r.registry.disguise(r.command)), maxEcho)
}

func (r *run) title() string {
	return view.Cut(strings.Join(strings.Fields(view.Visible(r.registry.disguise(r.command))), " "), maxTitle)
}

func outcome(state shell.State) (status protocol.Status, exitCode *int) {
	switch {
	case !state.Exited:
		return protocol.Running, nil
	case state.Signal != 0 || state.KilledFor != "" && !state.Live:
		return protocol.Killed, nil
	case state.Code != 0:
		return protocol.Failed, &state.Code
	}
	return protocol.OK, &state.Code
}

func (r *run) statusLine(state shell.State) string {
	elapsed := r.registry.showElapsed(state.Elapsed)
	switch status, _ := outcome(state); {
	case status == protocol.Running:
		return fmt.Sprintf("[still running after %s; run_id=%s]", elapsed, r.id)
	case status == protocol.Killed:
		why := cmp.Or(state.KilledFor, unix.SignalName(state.Signal), state.Signal.String())
		return fmt.Sprintf("[exit killed (%s) after %s; run_id=%s]", why, elapsed, r.id)
	case state.Live:
		return fmt.Sprintf("[exit %d in %s; run_id=%s] but a process that it started is still running", state.Code, elapsed, r.id)
	}
	return fmt.Sprintf("[exit %d in %s; run_id=%s]", state.Code, elapsed, r.id)
}

func (r *Registry) showElapsed(d time.Duration) string {
	switch {
	case r.config.Stable:
		return "$TIME"
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1fs", d.Seconds())
}

// A report is a run at one moment, on its way to becoming a result.
type report struct {
	run   *run
	state shell.State
	views [2]*view.View
	text  string
}

// report takes the state before the output, so that an exit never comes with
// less than all of it.
func (r *run) report() *report {
	state := r.State()
	if !state.Live && isClosed(r.answered) {
		<-r.reported // the exit event comes before a result that tells of the exit
	}
	p := &report{run: r, state: state, views: [2]*view.View{r.view(0), r.view(1)}, text: r.statusLine(state)}
	if state.Survivors != nil {
		p.add("[could not kill " + strings.Join(state.Survivors, ", ") + "]")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.exitSeen, r.endSeen = state.Exited, !state.Live
	return p
}

func (p *report) add(line string) { p.text = withLine(p.text, line) }

// addFollowUp tells how to go on with a live run.
func (p *report) addFollowUp() {
	if !p.state.Live {
		return
	}
	group := strconv.Itoa(p.run.PGID)
	if p.run.registry.config.Stable {
		group = "$PGID"
	}
	p.add(fmt.Sprintf("[follow it with wait_until or read_command_tail; end it with stop_command or kill -- -%s]", group))
	if urls := p.views[1].AppendLocalURLs(p.views[0].AppendLocalURLs(nil)); urls != nil {
		p.add("Local URLs: " + strings.Join(urls, " "))
	}
}

// addNewOutput shows what the model has not seen, and reports whether there is any.
func (p *report) addNewOutput(streams []int, show func(v *view.View, from int64) string) (some bool) {
	for _, i := range streams {
		v := p.views[i]
		from := p.run.markSeen(i, v.Size)
		if from >= v.Size {
			continue
		}
		some = true
		if from == 0 {
			p.add(fmt.Sprintf("--%s %d bytes--", streamNames[i], v.Size))
		} else {
			p.add(fmt.Sprintf("--%s %d new bytes from offset=%d--", streamNames[i], v.Size-from, from))
		}
		p.add(show(v, from))
	}
	return some
}

func (r *run) wasSeenExited() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.exitSeen
}

// markSeen returns how much of the stream the model had seen before.
func (r *run) markSeen(stream int, upTo int64) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.seen[stream]
	r.seen[stream] = max(before, upTo)
	return before
}

func (p *report) result(status protocol.Status) protocol.Result {
	p.run.catchUp()
	_, code := outcome(p.state)
	return protocol.Result{Status: status, RunID: p.run.id, ExitCode: code, Text: strings.TrimSuffix(p.text, "\n")}
}
