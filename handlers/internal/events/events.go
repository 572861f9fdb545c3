// Package events puts a session's events in one order and masks their secrets.
package events

import (
	"strings"
	"sync"

	"github.com/tagrun/tagrun/protocol"
)

const maxHeldLine = 64 << 10

// A Masker hides secrets, as secrets.Set does.
type Masker interface {
	Mask(text string) string
	// Pending returns how many bytes at the end of data may begin a secret.
	Pending(data []byte) int
	Longest() int
}

// An Emitter hands events to one observer, one at a time. It is safe for
// concurrent use; its fields must not change after the first event.
type Emitter struct {
	Observe func(protocol.Event) // nil if nobody listens
	Secrets Masker
	// WholeLines cuts the model's text at line ends, not where its writes end.
	WholeLines bool

	mu       sync.Mutex
	held     []byte // the model's text, which may end in the start of a secret
	heldKind protocol.EventKind
}

// EmitCall emits an event about a call.
func (e *Emitter) EmitCall(kind protocol.EventKind, call protocol.Call) {
	if e.Observe != nil {
		e.Emit(call.Event(kind))
	}
}

// Emit returns when the observer has. The text of output and of results must
// be masked already, since only their source knows what lies beside a cut.
func (e *Emitter) Emit(event protocol.Event) {
	if e.Observe == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch event.Kind {
	case protocol.TextEvent, protocol.MarkupEvent:
		e.emitInput(event)
		return
	case protocol.OutputEvent, protocol.ExitEvent:
		// These come between any two pieces of text.
	default:
		e.release(len(e.held))
	}
	event.Body, event.Message = e.Secrets.Mask(event.Body), e.Secrets.Mask(event.Message)
	if event.Diff = e.Secrets.Mask(event.Diff); event.Kind == protocol.MessageEvent {
		event.Text = e.Secrets.Mask(event.Text)
	}
	for name, value := range event.Attrs {
		event.Attrs[name] = e.Secrets.Mask(value)
	}
	e.Observe(event)
}

func (e *Emitter) emitInput(event protocol.Event) {
	if e.Secrets.Longest() == 0 && len(e.held) == 0 && !e.WholeLines {
		e.Observe(event)
		return
	}
	if event.Kind != e.heldKind {
		e.release(len(e.held))
	}
	e.heldKind = event.Kind
	if !e.WholeLines {
		e.held = append(e.held, event.Text...)
		e.release(len(e.held) - e.Secrets.Pending(e.held))
		return
	}
	for line := range strings.Lines(event.Text) {
		if e.held = append(e.held, line...); strings.HasSuffix(line, "\n") || len(e.held) > maxHeldLine {
			e.release(len(e.held) - e.Secrets.Pending(e.held))
		}
	}
}

func (e *Emitter) release(n int) {
	if n > 0 {
		text := e.Secrets.Mask(string(e.held[:n]))
		e.held = append(e.held[:0], e.held[n:]...)
		e.Observe(protocol.Event{Kind: e.heldKind, Text: text})
	}
}
