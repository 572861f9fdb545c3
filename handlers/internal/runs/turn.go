package runs

const canceledReason = "canceled"

// A Turn remembers the runs that one reply started. It serves one call at a time.
type Turn struct {
	started []*Run
	overdue *Run // outlasted its window without being meant to
}

// Overdue returns the id of a command that the turn expected to finish and
// that still runs, or "".
func (t *Turn) Overdue() string {
	if t.overdue == nil || t.overdue.process.State().Exited {
		return ""
	}
	return t.overdue.id
}

// Kill kills the runs that the turn started, and waits for them.
func (t *Turn) Kill() {
	for _, run := range t.started {
		run.process.Kill(canceledReason)
	}
	for _, run := range t.started {
		<-run.finished
	}
	t.started = nil
}
