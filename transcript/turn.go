package transcript

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
)

var errEnded = errors.New("the turn has ended")

// A Turn is one reply of a model. Each call starts as soon as its closing tag
// is written and the calls before it have their results.
type Turn struct {
	session *Session
	ctx     context.Context
	live    bool
	queue   queue
	done    chan struct{}
	results []protocol.Result // the worker's until done, as is err
	err     error

	mu     sync.Mutex
	parser *protocol.Parser
	ended  bool
	// calls is the context of the calls written from now on; Cancel replaces it.
	calls       context.Context
	cancelCalls context.CancelFunc
	written     int // bytes of input before an invented result
	cut         bool
	repeats     *repeatGuard // set by Loop
}

// Begin starts a live turn. If the context ends before the turn does, its
// calls are canceled and the runs that it started are killed.
func (s *Session) Begin(ctx context.Context) *Turn { return s.begin(ctx, true) }

func (s *Session) begin(ctx context.Context, live bool) *Turn {
	ctx, cancel := context.WithCancel(ctx)
	t := &Turn{session: s, ctx: ctx, live: live, done: make(chan struct{})}
	t.queue.changed.L = &t.queue.mu
	t.calls, t.cancelCalls = context.WithCancel(ctx)
	syntax := s.syntax
	syntax.Live = live
	t.parser = protocol.NewParser(syntax, t.accept)

	s.mu.Lock()
	previous := s.lastTurn
	s.lastTurn = t.done
	s.mu.Unlock()
	stopOnCancel := context.AfterFunc(ctx, t.Cancel)
	stopOnClose := context.AfterFunc(s.closing, func() {
		cancel()
		t.endInput(true)
	})
	go func() {
		defer close(t.done)
		if previous != nil {
			<-previous
		}
		t.work()
		stopOnCancel()
		stopOnClose()
		cancel()
	}()
	return t
}

// Write takes the next piece of the reply. It never waits for a call.
func (t *Turn) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return 0, errEnded
	}
	return t.parser.Write(p)
}

// Call queues a call that did not come as text, such as a provider's native
// tool call.
func (t *Turn) Call(call protocol.Call) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return errEnded
	}
	t.queue.push(task{Token: protocol.Token{Kind: protocol.CallToken, Call: &call}, ctx: t.calls, direct: true})
	return nil
}

// Cancel cancels the current call and the queued ones, and kills the runs that
// the turn has started. The turn stays open.
func (t *Turn) Cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancelCalls()
	t.calls, t.cancelCalls = context.WithCancel(t.ctx)
	t.queue.push(task{kill: true})
}

// End ends the reply, waits for its calls and returns their results, one for
// each. [protocol.Block] makes them the model's next message. The error is the
// context's, if that canceled the turn.
func (t *Turn) End() ([]protocol.Result, error) {
	t.endInput(false)
	<-t.done
	return t.results, t.err
}

// endInput takes broken for a reply that stopped by accident, whose end is no
// reason to run a fenced call.
func (t *Turn) endInput(broken bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	t.ended = true
	end := task{Token: protocol.Token{Kind: protocol.TurnEndToken}, ctx: t.calls, last: true}
	if broken {
		var cancel context.CancelFunc
		t.calls, cancel = context.WithCancel(t.ctx)
		cancel()
	}
	t.parser.Close()
	t.queue.push(end)
}

// accept is called by the parser, and so with mu held.
func (t *Turn) accept(token protocol.Token) {
	switch token.Kind {
	case protocol.ProseToken, protocol.MarkupToken:
		t.written += len(token.Text)
	case protocol.ResultsToken:
		t.cut = t.live
	case protocol.CallToken:
		if t.repeats != nil && t.calls.Err() == nil {
			token = t.repeats.screen(token)
		}
	}
	t.queue.push(task{Token: token, ctx: t.calls})
}

// work handles the tokens in their order, so events read like the reply.
func (t *Turn) work() {
	registry := t.session.registry
	batch := &handlers.Batch{}
	empty := true
	for {
		next := t.queue.pop()
		switch {
		case next.kill:
			batch.Kill()
			continue
		case next.Kind == protocol.ProseToken:
			registry.Emit(protocol.Event{Kind: protocol.TextEvent, Text: next.Text})
		case next.Kind == protocol.MarkupToken || next.Kind == protocol.ResultsToken:
			registry.Emit(protocol.Event{Kind: protocol.MarkupEvent, Text: next.Text})
		case next.Kind == protocol.CallToken:
			batch.Live = t.live && !next.direct
			t.results = append(t.results, registry.Dispatch(next.ctx, batch, *next.Call))
		case next.Kind == protocol.InvalidToken:
			t.results = append(t.results, registry.Withhold(*next.Call, protocol.Invalid, next.Text))
		case next.Kind == protocol.SkippedToken:
			t.results = append(t.results, registry.Withhold(*next.Call, protocol.Skipped, next.Text))
		case next.Kind == protocol.TurnEndToken:
			if t.err = t.ctx.Err(); next.ctx.Err() != nil {
				batch.Kill()
			}
			if t.live || !empty {
				registry.Emit(protocol.Event{Kind: protocol.TurnEndEvent, Text: protocol.Block(t.results)})
			}
			if next.last {
				return
			}
			t.results, batch, empty = nil, &handlers.Batch{}, true
			continue
		}
		// What stands between two blocks of results is a turn only if it says something.
		empty = empty && (next.Kind == protocol.ResultsToken || next.Kind == protocol.ProseToken && strings.TrimSpace(next.Text) == "")
	}
}
