package workspace

import (
	"context"
	"sync"
)

// locks is for the whole process, since two sessions may share a folder.
var locks = lockTable{held: map[string]chan struct{}{}}

// A lockTable has a lock for each key, and keeps only those that are held.
type lockTable struct {
	mu   sync.Mutex
	held map[string]chan struct{} // closed on release
}

// acquire waits for a lock, or for the end of the context.
func (t *lockTable) acquire(ctx context.Context, key string) (release func(), err error) {
	for {
		t.mu.Lock()
		released, taken := t.held[key]
		if !taken {
			t.held[key] = make(chan struct{})
		}
		t.mu.Unlock()
		if !taken {
			return func() { t.release(key) }, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (t *lockTable) release(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.held[key])
	delete(t.held, key)
}
