package serve

import (
	"context"
	"sync"
)

// A mailbox carries a client's answer to the call that waits for one. A session
// handles one call at a time, so there is one question at most.
type mailbox[Answer any] struct {
	mu      sync.Mutex
	open    bool // a client can answer
	id      int  // of the call that waits, or 0
	answers chan Answer
}

// expect must come before the client sees the question.
func (m *mailbox[Answer]) expect(id int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.id, m.answers = id, make(chan Answer, 1)
	m.releaseIfClosed()
}

// await fails if the context or the client's input ends first.
func (m *mailbox[Answer]) await(ctx context.Context) (answer Answer, answered bool) {
	m.mu.Lock()
	answers := m.answers
	m.mu.Unlock()
	select {
	case answer, answered = <-answers:
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.id = 0
	return answer, answered
}

// deliver reports whether that call is waiting.
func (m *mailbox[Answer]) deliver(id int, answer Answer) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id == 0 || id != m.id {
		return false
	}
	m.id = 0
	m.answers <- answer
	return true
}

func (m *mailbox[Answer]) setOpen(open bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open = open
	m.releaseIfClosed()
}

func (m *mailbox[Answer]) releaseIfClosed() {
	if !m.open && m.id != 0 {
		m.id = 0
		close(m.answers)
	}
}
