package shell

import "sync"

// A pool holds idle keepers, since starting one costs more than starting bash.
type pool struct {
	mu    sync.Mutex
	idle  []*keeper
	users int
}

func (p *pool) join() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users++
}

// leave dismisses the keepers when their last user goes.
func (p *pool) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users--; p.users == 0 {
		for _, k := range p.idle {
			k.dismiss()
		}
		p.idle = nil
	}
}

// take returns nil if no keeper is idle.
func (p *pool) take() (k *keeper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		k, p.idle = p.idle[last], p.idle[:last]
	}
	return k
}

// put reports whether the pool has a use for the keeper.
func (p *pool) put(k *keeper) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) > p.users {
		return false
	}
	p.idle = append(p.idle, k)
	return true
}
