package handlers

import (
	"time"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const (
	outputEventSize = 32 << 10
	// catchUpTime is how long a result waits for a slow reader of output events.
	catchUpTime = 500 * time.Millisecond
	// floodPause leaves the processor to a command that events cannot keep up with.
	floodPause = 20 * time.Millisecond
)

// forward turns output into events, and tells of an end that no result did.
// It reads what the streams keep, so the command never waits for it.
func (r *run) forward() {
	defer close(r.reported)
	config := r.registry.config
	var sizes [2]int64
	for config.OnEvent != nil && !config.Stable && !isClosed(r.Done()) {
		select {
		case <-r.Stdout.Grown(sizes[0]):
		case <-r.Stderr.Grown(sizes[1]):
		case <-r.Done():
			continue
		}
		flooded := false
		for i, stream := range r.streams() {
			sizes[i] = stream.Size()
			behind, skipped := r.feed(i, 0)
			if behind {
				sizes[i] = 0
			}
			flooded = flooded || skipped
		}
		if flooded {
			time.Sleep(floodPause)
		}
	}
	<-r.Done()
	<-r.answered
	if r.detached {
		r.catchUp()
		status, code := outcome(r.State())
		r.registry.Emit(protocol.Event{Kind: protocol.ExitEvent, RunID: r.id, Status: status, ExitCode: code})
	}
}

// feed emits one event of a stream, from the given offset at the earliest.
func (r *run) feed(stream int, earliest int64) (behind, skipped bool) {
	r.feeding.Lock()
	defer r.feeding.Unlock()
	if r.fed[stream] == r.streams()[stream].Size() {
		return false, false
	}
	v := r.view(stream)
	from := r.fed[stream]
	start, next, text := v.Raw(max(from, earliest), outputEventSize)
	if next <= start {
		return false, false
	}
	r.fed[stream] = next
	r.registry.Emit(protocol.Event{Kind: protocol.OutputEvent, ID: r.callID, RunID: r.id, Stream: streamNames[stream], Offset: start, Text: text})
	return next < v.Size, start > from
}

// catchUp emits the output so far, so that it comes before the next event.
func (r *run) catchUp() {
	if r.registry.config.OnEvent == nil {
		return
	}
	deadline := time.Now().Add(catchUpTime)
	for i, stream := range r.streams() {
		size := stream.Size()
		for behind := true; behind && r.fedOf(i) < size; {
			var earliest int64
			if time.Now().After(deadline) && !r.registry.config.Stable {
				earliest = size - outputEventSize
			}
			behind, _ = r.feed(i, earliest)
		}
	}
}

func (r *run) fedOf(stream int) int64 {
	r.feeding.Lock()
	defer r.feeding.Unlock()
	return r.fed[stream]
}

func (r *run) view(stream int) *view.View {
	return view.Of(r.streams()[stream], r.registry.secrets, r.State().Live)
}
