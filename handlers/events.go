package handlers

import (
	"strings"
	"sync"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const maxHeldLine = 64 << 10

// An emitter puts the session's events in one order and masks their secrets.
type emitter struct {
	observe    func(protocol.Event)
	secrets    view.Secrets
	wholeLines bool

	mu       sync.Mutex
	held     []byte // the model's text, which may end in the start of a secret
	heldKind protocol.EventKind
}

func (e *emitter) emitCall(kind protocol.EventKind, call protocol.Call) {
	if e.observe != nil {
		e.emit(call.Event(kind))
	}
}

func (e *emitter) emit(event protocol.Event) {
	if e.observe == nil {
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
	event.Body, event.Message = e.secrets.Mask(event.Body), e.secrets.Mask(event.Message)
	for name, value := range event.Attrs {
		event.Attrs[name] = e.secrets.Mask(value)
	}
	e.observe(event)
}

func (e *emitter) emitInput(event protocol.Event) {
	if len(e.secrets) == 0 && !e.wholeLines {
		e.observe(event)
		return
	}
	if event.Kind != e.heldKind {
		e.release(len(e.held))
	}
	e.heldKind = event.Kind
	if !e.wholeLines {
		e.held = append(e.held, event.Text...)
		e.release(len(e.held) - e.secrets.Pending(e.held))
		return
	}
	for line := range strings.Lines(event.Text) {
		if e.held = append(e.held, line...); strings.HasSuffix(line, "\n") || len(e.held) > maxHeldLine {
			e.release(len(e.held) - e.secrets.Pending(e.held))
		}
	}
}

func (e *emitter) release(n int) {
	if n > 0 {
		text := e.secrets.Mask(string(e.held[:n]))
		e.held = append(e.held[:0], e.held[n:]...)
		e.observe(protocol.Event{Kind: e.heldKind, Text: text})
	}
}
