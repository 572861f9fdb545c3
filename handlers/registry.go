package handlers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/shell"
)

// A Registry is the tools of one session, and the runs that they start. It is
// safe for concurrent use.
type Registry struct {
	config  Config
	tools   []Tool
	env     []string
	secrets view.Secrets
	shell   *shell.Shell
	events  *emitter
	runs    runTable

	lastCall  atomic.Int64
	closeOnce sync.Once
}

// New returns a registry with the built-in tools and those of the config.
func New(config Config) (*Registry, error) {
	config, err := config.settled()
	if err != nil {
		return nil, err
	}
	r := &Registry{config: config, env: config.commandEnv()}
	if !config.NoRedact {
		r.secrets = view.SecretsIn(config.Env)
	}
	r.events = &emitter{observe: config.OnEvent, secrets: r.secrets, wholeLines: config.Stable}
	r.tools = []Tool{
		r.executeCommand(), r.waitUntil(), r.readCommandTail(), r.listRecentCommands(), r.stopCommand(),
		r.writeFile(), r.readFile(), r.replaceInFile(),
	}
	for _, tool := range config.Tools {
		if err := tool.validate(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tool.names(), func(name string) bool { return r.find(name) != nil }) {
			return nil, fmt.Errorf("tool %q: the name is taken", tool.Name)
		}
		r.tools = append(r.tools, tool)
	}
	temp := config.getenv("TMPDIR")
	if _, err := os.Stat(temp); err != nil {
		temp = "/tmp"
	}
	writable := append([]string{config.Dir, temp}, config.Writable...)
	if r.shell, err = shell.New(shell.Config{Spool: config.Spool, Sandbox: config.Sandbox, Writable: writable, Lender: config.Lender, Env: r.env}); err != nil {
		return nil, err
	}
	return r, nil
}

// Tools returns the declarations, the built-in ones first.
func (r *Registry) Tools() []Tool { return slices.Clone(r.tools) }

// Syntax configures a parser for these tools.
func (r *Registry) Syntax() protocol.Syntax {
	syntax := protocol.Syntax{Fenced: r.config.Fenced, StartsInThink: r.config.StartsInThink}
	for _, tool := range r.tools {
		syntax.Tags = append(syntax.Tags, tool.tag())
	}
	return syntax
}

func (r *Registry) find(name string) *Tool {
	for i := range r.tools {
		if tool := &r.tools[i]; tool.Name == name || slices.Contains(tool.Aliases, name) {
			return tool
		}
	}
	return nil
}

// Emit adds an event of the caller's own, such as the model's text, to the
// session's stream.
func (r *Registry) Emit(event protocol.Event) { r.events.emit(event) }

// Live describes the runs that still have a process, one line each.
func (r *Registry) Live() []string {
	var lines []string
	for _, run := range r.runs.live() {
		lines = append(lines, run.id+": "+run.title())
	}
	return lines
}

// Wait returns when the runs that are live now have ended, or the context has.
func (r *Registry) Wait(ctx context.Context) error {
	for _, run := range r.runs.live() {
		select {
		case <-run.reported:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Close kills every live run and waits for it. The error names any process
// that could not be killed.
func (r *Registry) Close() (err error) {
	r.closeOnce.Do(func() {
		var tools sync.WaitGroup
		for _, tool := range r.tools {
			if tool.Close != nil {
				tools.Go(tool.Close)
			}
		}
		r.shell.Close()
		tools.Wait()
		for _, run := range r.runs.all() {
			<-run.reported
			run.Release()
			if survivors := run.State().Survivors; survivors != nil {
				err = errors.Join(err, fmt.Errorf("%s: could not kill %s", run.id, strings.Join(survivors, ", ")))
			}
		}
	})
	return err
}
