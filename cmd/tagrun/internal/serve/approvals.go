package serve

import (
	"context"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
)

// Approvals puts a session's questions to its client.
type Approvals struct{ mailbox[handlers.Answer] }

// Observe must see an approval event before the client does.
func (a *Approvals) Observe(e protocol.Event) {
	if e.Kind == protocol.ApprovalEvent {
		a.expect(e.ID)
	}
}

// Decide is the session's hook. Without an answer it declines.
func (a *Approvals) Decide(ctx context.Context, _ handlers.Question) handlers.Answer {
	answer, _ := a.await(ctx)
	return answer
}
