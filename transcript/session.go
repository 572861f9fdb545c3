// Package transcript runs the tool calls in a model's output, turn by turn.
//
// A [Session] holds the tools and their runs. Hand it a whole transcript with
// [Session.Play], one streaming reply with [Session.Begin], or a [Model] with
// [Session.Loop].
package transcript

import (
	"context"
	"sync"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
)

// Config describes a session. Every zero value is a useful default.
type Config = handlers.Config

// A Session is a workspace, its tools, and the commands started in it. Its
// turns run one after another, in the order they began.
type Session struct {
	registry *handlers.Registry
	syntax   protocol.Syntax
	closing  context.Context
	close    context.CancelFunc

	mu       sync.Mutex
	lastTurn <-chan struct{} // closed when the newest turn is over
}

// NewSession opens a session, which the caller must close.
func NewSession(config Config) (*Session, error) {
	registry, err := handlers.New(config)
	if err != nil {
		return nil, err
	}
	s := &Session{registry: registry, syntax: registry.Syntax()}
	s.closing, s.close = context.WithCancel(context.Background())
	return s, nil
}

// Prompt returns the system-prompt text that teaches a model the tools.
func (s *Session) Prompt() string { return s.registry.Prompt() }

// Live describes the runs that still have a process, one line each.
func (s *Session) Live() []string { return s.registry.Live() }

// Wait returns when the runs that are live now have ended, or the context has.
func (s *Session) Wait(ctx context.Context) error { return s.registry.Wait(ctx) }

// Close cancels open turns, kills every live run and waits for both. The error
// names any process that could not be killed.
func (s *Session) Close() error {
	s.close()
	err := s.registry.Close()
	s.mu.Lock()
	last := s.lastTurn
	s.mu.Unlock()
	if last != nil {
		<-last
	}
	return err
}
