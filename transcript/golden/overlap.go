package golden

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/transcript/record"
)

// asOverlapped replays steps, each as soon as those are done that were done when it
// started then. It returns their mismatches.
func asOverlapped(
	session *transcript.Session, steps []record.Step, details map[int]record.Detail, replay func(record.Step) error,
) []error {
	mismatches, running := make([]error, len(steps)), map[int]chan struct{}{}
	for _, i := range startOrder(steps) {
		step, done := steps[i], make(chan struct{})
		for id, otherDone := range running {
			if !slices.Contains(details[step.Call.ID].Overlaps, id) && !slices.Contains(details[id].Overlaps, step.Call.ID) {
				<-otherDone
				delete(running, id)
			}
		}
		running[step.Call.ID] = done
		go func() {
			defer close(done)
			mismatches[i] = replay(step)
		}()
		awaitUnderWay(session, step, done)
	}
	for _, done := range running {
		<-done
	}
	return mismatches
}

func runNumber(step record.Step) (number int) {
	if step.Result != nil && step.Call.Tool == "execute_command" {
		number, _ = strconv.Atoi(strings.TrimPrefix(step.Result.RunID, "run_"))
	}
	return number
}

// startOrder has commands start in the order of their run ids, which calls that came
// together may have taken in any.
func startOrder(steps []record.Step) (order []int) {
	var commands []int
	for i, step := range steps {
		if order = append(order, i); runNumber(step) > 0 {
			commands = append(commands, i)
		}
	}
	sorted := slices.SortedStableFunc(slices.Values(commands), func(a, b int) int {
		return runNumber(steps[a]) - runNumber(steps[b])
	})
	for n, place := range commands {
		order[place] = sorted[n]
	}
	return order
}

// awaitUnderWay returns when a command has taken its run id, or another call has had
// the time to do what it does at once.
func awaitUnderWay(session *transcript.Session, step record.Step, done <-chan struct{}) {
	hasStarted := func(run string) bool { return strings.HasPrefix(run, step.Result.RunID+":") }
	for {
		select {
		case <-done:
			return
		case <-time.After(20 * time.Millisecond):
			if runNumber(step) == 0 || slices.ContainsFunc(session.Live(), hasStarted) {
				return
			}
		}
	}
}
