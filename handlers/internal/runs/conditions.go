package runs

import (
	"context"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/report"
)

const (
	// No event tells of a new listener, so a port is tried again and again.
	portInterval = 25 * time.Millisecond
	dialTimeout  = 250 * time.Millisecond
)

// A condition can be asked at any time; changed says when to ask again.
type condition struct {
	what    report.Condition
	holds   func() bool
	changed func(context.Context)
}

// awaitAll returns the conditions that do not hold when the context ends, or
// nil as soon as all hold at once.
func awaitAll(ctx context.Context, conditions []condition) []report.Condition {
	for {
		final := ctx.Err() != nil
		var unmet []report.Condition
		var changed func(context.Context)
		for _, c := range conditions {
			if !c.holds() {
				unmet, changed = append(unmet, c.what), c.changed
			}
		}
		if unmet == nil || final {
			return unmet
		}
		changed(ctx)
	}
}

// closing is the condition that a channel is closed.
func closing(what report.Condition, c <-chan struct{}) condition {
	return condition{what, func() bool { return isClosed(c) }, func(ctx context.Context) { awaitClosed(ctx, c) }}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func awaitClosed(ctx context.Context, c <-chan struct{}) {
	select {
	case <-c:
	case <-ctx.Done():
	}
}

func pause(ctx context.Context, d time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	<-ctx.Done()
}

func portOpen(port int) condition {
	accepts := func(host string) bool {
		conn, err := net.DialTimeout("tcp", net.JoinHostPort(host, strconv.Itoa(port)), dialTimeout)
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
	return condition{
		report.Condition{Port: port},
		func() bool { return accepts("127.0.0.1") || accepts("::1") },
		func(ctx context.Context) { pause(ctx, portInterval) },
	}
}

func fileExists(name, path string) condition {
	return condition{
		report.Condition{File: name},
		func() bool { return exists(path) },
		func(ctx context.Context) { awaitCreation(ctx, path) },
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
