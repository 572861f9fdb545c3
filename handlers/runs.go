package handlers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tagrun/tagrun/shell"
)

const (
	recentRuns  = 8
	maxLiveRuns = 64
)

var (
	streamNames = [2]string{"stdout", "stderr"}
	bothStreams = []int{0, 1}
)

// A run is a command as the model knows it.
type run struct {
	*shell.Run
	registry *Registry
	id       string
	command  string
	callID   int

	answered chan struct{} // its call has its result, or is about to
	reported chan struct{} // it has ended, and its events are out

	mu                sync.Mutex
	seen              [2]int64 // how much of each stream the model has been given
	exitSeen, endSeen bool     // it has been told that the shell, and the whole tree, ended
	detached          bool     // it was live when its call returned

	feeding sync.Mutex
	fed     [2]int64 // how much of each stream has become events
}

func (r *run) streams() [2]*shell.Stream { return [2]*shell.Stream{r.Stdout, r.Stderr} }

// A runTable holds the recent runs, and older ones that still matter.
type runTable struct {
	mu      sync.Mutex
	runs    []*run // oldest first
	started int
}

// add starts a run, unless too many are live.
func (t *runTable) add(start func() (*run, error)) (*run, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.runs) >= maxLiveRuns && len(liveAmong(t.runs)) >= maxLiveRuns {
		return nil, refusal(fmt.Sprintf("%d runs are live, which is the limit. End one with stop_command; list_recent_commands shows them.", maxLiveRuns))
	}
	added, err := start()
	if err != nil {
		return nil, err
	}
	t.started++
	added.id = fmt.Sprintf("run_%d", t.started)
	t.runs = append(t.runs, added)
	t.evict()
	return added, nil
}

// evict spares an old run whose end the model has yet to hear of: its last
// lines may say why a server died.
func (t *runTable) evict() {
	for i := 0; i < len(t.runs)-recentRuns; i++ {
		old := t.runs[i]
		old.mu.Lock()
		unwanted := old.endSeen || len(t.runs) > maxLiveRuns+2*recentRuns
		old.mu.Unlock()
		if unwanted && isClosed(old.reported) {
			old.Release()
			t.runs = slices.Delete(t.runs, i, i+1)
			i--
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (t *runTable) all() []*run {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.runs)
}

func (t *runTable) live() []*run { return liveAmong(t.all()) }

func liveAmong(runs []*run) (live []*run) {
	for _, r := range runs {
		if r.State().Live {
			live = append(live, r)
		}
	}
	return live
}

// listed returns the recent runs, after the older ones that are live.
func (t *runTable) listed() []*run {
	runs := t.all()
	older := max(len(runs)-recentRuns, 0)
	return append(liveAmong(runs[:older]), runs[older:]...)
}

// find takes "last" and "" for the newest run.
func (t *runTable) find(id string) (*run, error) {
	runs := t.all()
	if len(runs) == 0 {
		return nil, fmt.Errorf("run_id=%.40q is unknown: no command has run yet", cmp.Or(id, "last"))
	}
	wanted := strings.ToLower(strings.TrimSpace(id))
	if wanted == "" || wanted == "last" {
		return runs[len(runs)-1], nil
	}
	var known []string
	for _, r := range runs {
		if r.id == wanted {
			return r, nil
		}
		known = append(known, r.id)
	}
	return nil, fmt.Errorf("run_id=%.40q is unknown; the known ones are %s", id, strings.Join(known, ", "))
}
