package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/cards"
	"github.com/tagrun/tagrun/cmd/tagrun/internal/provider"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
)

const keyVariable = "OPENAI_API_KEY"

type agentCommand struct {
	Task     string `arg:"" help:"What the model should do."`
	BaseURL  string `name:"base-url" env:"TAGRUN_BASE_URL,OPENAI_BASE_URL" placeholder:"URL" help:"The endpoint, such as http://localhost:11434/v1."`
	Model    string `placeholder:"NAME" help:"The model's name at the endpoint."`
	MaxTurns int    `default:"50" help:"Give up after this many replies."`
	Yes      bool   `help:"Do not ask before each command or write."`
}

func (agentCommand) Help() string {
	return `The key, if the endpoint needs one, comes from OPENAI_API_KEY. Commands do not inherit it.

Example:

    tagrun agent --base-url http://localhost:11434/v1 --model qwen3 'Make the tests pass.'`
}

func (c agentCommand) check() error {
	switch endpoint, err := url.Parse(c.BaseURL); {
	case c.BaseURL == "" || c.Model == "":
		return errors.New("agent needs an endpoint and a model: give --base-url and --model, or set TAGRUN_BASE_URL and TAGRUN_MODEL. " +
			"A key goes in " + keyVariable + ". Example: tagrun agent --base-url http://localhost:11434/v1 --model qwen3 TASK")
	case err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https":
		return errors.New("--base-url is not an http or https URL")
	case c.MaxTurns < 1:
		return errors.New("--max-turns is below 1")
	case strings.TrimSpace(c.Task) == "":
		return errors.New("the task is empty")
	}
	return nil
}

func (c agentCommand) Run(ctx context.Context, f *flags) (err error) {
	if err := c.check(); err != nil {
		return usageError{err}
	}
	f.FailFast = f.FailFast || !f.given["fail-fast"]
	ctx, out := newOutput(ctx, f, f.Format)
	model := provider.Model{BaseURL: c.BaseURL, Name: c.Model, Key: os.Getenv(keyVariable), Warn: func(text string) { out.warn("%s", text) }}
	config := f.config()
	config.Env = os.Environ()
	for _, entry := range config.Env {
		if name, value, _ := strings.Cut(entry, "="); value == model.Key && (name == keyVariable || len(value) >= 8) {
			config.Withheld = append(config.Withheld, name)
			os.Unsetenv(name) // helper processes inherit our own environment
		}
	}
	if !c.Yes || f.Approve {
		if config.Approve, err = askOnTerminal(out.cards, "--yes runs the model's commands without asking"); err != nil {
			return err
		}
	}
	var reply strings.Builder // as events have it: masked
	var lastReply string
	config.OnEvent = func(e protocol.Event) {
		if out.observe(e); e.Kind == protocol.TextEvent {
			reply.WriteString(e.Text)
		} else if e.Kind == protocol.TurnEndEvent {
			lastReply = reply.String()
			reply.Reset()
		}
	}
	session, err := out.openSession(f, config)
	if err != nil {
		return err
	}
	_, err = session.Loop(ctx, model, []transcript.Message{{Role: "user", Text: c.Task}}, c.MaxTurns)
	if errors.Is(err, transcript.ErrTurnLimit) {
		err = fmt.Errorf("%w (--max-turns %d)", err, c.MaxTurns)
	}
	if err == nil && out.cards == nil && f.Format == "text" {
		// Nothing else has shown the model's answer.
		fmt.Fprintln(os.Stderr, cards.Literal(strings.TrimSpace(lastReply)))
	}
	return out.finish(ctx, f, session, err)
}
