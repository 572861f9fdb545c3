package shell

import (
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime lets the tee of "cmd > >(tee log)" finish after the shell.
const settleTime = 50 * time.Millisecond

// An ending is what is known of how a run ended.
type ending struct {
	status    syscall.WaitStatus
	at        time.Time // of the shell's exit
	survivors []string
}

// awaitEnd captures output and follows the keeper's reports until the tree is
// gone, and reports whether the keeper can take another command.
func (r *Run) awaitEnd() (reusable bool) {
	link := r.keeper.link
	end := ending{status: syscall.WaitStatus(syscall.SIGKILL)}
	for settled, gone := (time.Time{}), false; !gone; {
		if !r.captureUntilReport(link, settled) {
			r.announceExit(end)
			settled = time.Time{}
			continue
		}
		report, err := link.receive()
		if err == nil && report.kind != stuckMessage && end.at.IsZero() {
			code, _ := strconv.Atoi(report.fields[0])
			end.status, end.at = syscall.WaitStatus(code), time.Now()
		}
		switch {
		case err != nil:
			end.survivors, gone = killAbandoned(r.PGID), true
		case report.kind == exitedMessage:
			settled = end.at.Add(settleTime)
		case report.kind == stuckMessage:
			end.survivors, gone = report.fields, true
		default:
			reusable, gone = true, true
		}
	}
	r.closePipes()
	r.recordEnd(end)
	return reusable
}

// captureUntilReport returns false if the deadline, unless zero, comes first.
// It calls poll itself, because Go's poller wakes a thread for every write to a
// pipe, whether or not anyone waits for it.
func (r *Run) captureUntilReport(link *link, deadline time.Time) bool {
	for {
		timeout := -1
		if !deadline.IsZero() {
			if timeout = int(time.Until(deadline).Milliseconds()); timeout <= 0 {
				return false
			}
		}
		fds := []unix.PollFd{
			{Fd: int32(r.pipes[0].fd), Events: unix.POLLIN},
			{Fd: int32(r.pipes[1].fd), Events: unix.POLLIN},
			{Fd: int32(link.fd), Events: unix.POLLIN},
		}
		unix.Poll(fds, timeout) // after an interruption, nothing is ready
		for i, p := range r.pipes {
			if fds[i].Revents != 0 {
				p.read()
			}
		}
		if fds[2].Revents != 0 {
			return true
		}
	}
}

// announceExit tells of a shell that has left children behind.
func (r *Run) announceExit(end ending) {
	for _, p := range r.pipes {
		p.read()
		p.stream.releaseHeld()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state.KilledFor == "" {
		r.recordExit(end)
		close(r.exited)
	}
}

func (r *Run) recordExit(end ending) {
	r.state.Exited, r.state.Elapsed = true, end.at.Sub(r.started)
	if end.status.Signaled() {
		r.state.Signal = end.status.Signal()
	} else {
		r.state.Code = end.status.ExitStatus()
	}
}

func (r *Run) recordEnd(end ending) {
	if end.at.IsZero() {
		end.at = time.Now()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, timer := range []*time.Timer{r.timer, r.backstop} {
		if timer != nil {
			timer.Stop()
		}
	}
	r.recordExit(end)
	r.keeper, r.state.Live, r.state.Survivors = nil, false, end.survivors
}

func (r *Run) announceEnd() {
	close(r.done)
	select {
	case <-r.exited:
	default:
		close(r.exited)
	}
}

// closePipes does not wait for their end: a process outside the tree, such as
// an ssh master, may have been handed them.
func (r *Run) closePipes() {
	for _, p := range r.pipes {
		if p != nil {
			p.read()
			p.close()
		}
	}
}
