package serve

import (
	"context"
	"fmt"
	"sync"

	"github.com/tagrun/tagrun/protocol"
)

// Approvals carries a client's answers to the call that waits for one. A
// session handles one call at a time, so there is one question at most.
type Approvals struct {
	mu      sync.Mutex
	open    bool // a client can answer
	id      int
	answers chan bool
}

// Observe must see an approval event before the client does.
func (a *Approvals) Observe(e protocol.Event) {
	if e.Kind != protocol.ApprovalEvent && e.Kind != protocol.ResultEvent {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.id = 0; e.Kind == protocol.ApprovalEvent {
		a.id, a.answers = e.ID, make(chan bool, 1)
		a.declineIfClosed()
	}
}

// Approve is the session's hook.
func (a *Approvals) Approve(ctx context.Context, _ protocol.Call) bool {
	a.mu.Lock()
	answers := a.answers
	a.mu.Unlock()
	select {
	case allow := <-answers:
		return allow
	case <-ctx.Done():
		return false
	}
}

func (a *Approvals) answer(id int, allow bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if id == 0 || id != a.id {
		return fmt.Errorf("call %d is not waiting for approval", id)
	}
	a.id = 0
	a.answers <- allow
	return nil
}

func (a *Approvals) setOpen(open bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = open
	a.declineIfClosed()
}

func (a *Approvals) declineIfClosed() {
	if !a.open && a.id != 0 {
		a.id = 0
		a.answers <- false
	}
}
