package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Message is one entry of a conversation.
type Message struct {
	Role string // "system", "user" or "assistant"
	Text string
}

// A Model writes the next reply of a conversation.
type Model interface {
	// Stream writes the reply's text to w as it arrives, leaving out any
	// separate reasoning, and stops when a write fails. An error other than
	// ErrTruncated or ErrInterrupted ends the loop.
	Stream(ctx context.Context, history []Message, w io.Writer) error
}

// What a [Model] returns for a reply that stopped early. The loop tells the
// model and goes on.
var (
	ErrTruncated = errors.New("the reply was cut off at the length limit")
	// After ErrInterrupted, the next reply does not run the same calls again.
	ErrInterrupted = errors.New("the reply broke off")
)

// Why [Session.Loop] gives up.
var (
	ErrTurnLimit = errors.New("the model was still working at the turn limit")
	ErrStuck     = errors.New("the model keeps repeating the same calls with the same results")
)

var errInvented = errors.New("the reply holds an invented tool result")

const (
	defaultMaxTurns  = 50
	maxInterruptions = 3 // in a row

	truncatedNote   = "Your reply was cut off at the length limit. Go on in smaller steps, and write a call that was cut off again in full.\n"
	interruptedNote = "The connection broke during your reply. Go on from there; do not repeat a call that has its result above.\n"
)

// Loop asks the model, runs its calls and feeds the results back until a reply
// has no call, for at most maxTurns replies (50 if 0). Unless the history
// starts with a system message, [Session.Prompt] becomes one. The whole history
// is returned, also with an error.
func (s *Session) Loop(ctx context.Context, model Model, history []Message, maxTurns int) ([]Message, error) {
	history = slices.Clone(history)
	if len(history) == 0 || history[0].Role != "system" {
		history = slices.Insert(history, 0, Message{"system", s.Prompt()})
	}
	repeats, interruptions := &repeatGuard{}, 0
	for range cmp.Or(maxTurns, defaultMaxTurns) {
		reply := &replyWriter{turn: s.Begin(ctx)}
		reply.turn.repeats = repeats
		err := model.Stream(ctx, slices.Clip(history), reply)
		if reply.turn.isCut() {
			err = nil
		}
		reply.turn.endInput(err != nil)
		results, canceled := reply.turn.End()

		feedback := s.dialect.Block(results)
		interrupted := errors.Is(err, ErrInterrupted)
		if interruptions++; !interrupted {
			interruptions = 0
		}
		if errors.Is(err, ErrTruncated) {
			feedback, err = feedback+truncatedNote, nil
		} else if interrupted && interruptions < maxInterruptions {
			feedback, err = feedback+interruptedNote, nil
		}
		equalTurns := repeats.endTurn(results, s.Live(), interrupted)
		if equalTurns >= warnAfter && feedback != "" {
			feedback += repeatNote
		}
		if text := reply.text.String()[:reply.turn.written]; text != "" || feedback != "" {
			history = append(history, Message{"assistant", text})
		}
		if feedback != "" {
			history = append(history, Message{"user", feedback})
		}
		switch {
		case canceled != nil:
			return history, canceled
		case err != nil:
			return history, fmt.Errorf("the model: %w", err)
		case feedback == "":
			return history, nil
		case equalTurns >= giveUpAfter:
			return history, ErrStuck
		}
	}
	return history, ErrTurnLimit
}

// A replyWriter keeps a reply's text, and stops the model once the turn is cut.
type replyWriter struct {
	turn *Turn
	text strings.Builder
}

func (w *replyWriter) Write(p []byte) (int, error) {
	if w.turn.isCut() {
		return 0, errInvented
	}
	w.text.Write(p)
	return w.turn.Write(p)
}

func (t *Turn) isCut() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cut
}
