package handlers

import (
	"context"
	"slices"
	"time"

	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/validator"
)

// A Question asks the user about a call.
type Question struct {
	Call   protocol.Call
	Effect validator.Effect
	Diff   string // of a write
	// Prefixes are the commands that an answer of Always would allow. There are none
	// if some part of the call has no prefix.
	Prefixes []string
}

// An Answer is the user's.
type Answer struct {
	Allow  bool
	Always bool   // spare the question's prefixes from now on
	Reason string // for the model, if the call is declined
}

var unknownChange = []validator.Part{{Effect: validator.Changes}}

func (t Tool) partsOf(args Args) []validator.Part {
	switch {
	case t.Parts != nil:
		return t.Parts(args)
	case t.ReadOnly:
		return nil
	}
	return unknownChange
}

func gravest(parts []validator.Part) validator.Effect {
	effect := validator.Reads
	for _, part := range parts {
		if part.Effect.AtLeast(effect) {
			effect = part.Effect
		}
	}
	return effect
}

// admit returns the result of a call that the policy or the user stops.
func (t *trip) admit(ctx context.Context, args Args) (refusal protocol.Result, admitted bool) {
	config := &t.registry.config
	mayAsk := t.tool.Mutates && (config.Approve != nil || config.Decide != nil || config.Ask != "")
	if !mayAsk && config.Refuse == "" {
		return refusal, true
	}
	parts := t.tool.partsOf(args)
	question := Question{Call: t.call, Effect: gravest(parts)}
	if question.Effect.AtLeast(config.Refuse) {
		return report.AboveLevel(t.tool.Name, question.Effect, config.Refuse), false
	}
	if config.Ask != "" {
		var spared bool
		question.Prefixes, spared = t.registry.spared.Judge(parts, config.Ask)
		mayAsk = mayAsk && !spared
	}
	if !mayAsk {
		return refusal, true
	}
	if t.tool.Diff != nil {
		question.Diff = t.tool.Diff(ctx, args)
	}
	answer := t.ask(ctx, question)
	if answer.Allow && answer.Always {
		t.registry.spared.Add(question.Prefixes, question.Effect)
	}
	return report.Declined(t.tool.Name, answer.Reason), answer.Allow
}

func (t *trip) ask(ctx context.Context, question Question) Answer {
	asked := time.Now()
	defer func() { t.awaitedApproval = time.Since(asked) }()
	event := t.call.Event(protocol.ApprovalEvent)
	event.Effect, event.Diff = string(question.Effect), question.Diff
	for _, prefix := range question.Prefixes {
		event.Prefixes = append(event.Prefixes, t.registry.secrets.Mask(prefix))
	}
	t.registry.Emit(event)
	// The hook cannot change what runs.
	question.Call.Attrs, question.Prefixes = slices.Clone(t.call.Attrs), slices.Clone(question.Prefixes)
	switch config := &t.registry.config; {
	case config.Decide != nil:
		return config.Decide(ctx, question)
	case config.Approve != nil:
		return Answer{Allow: config.Approve(ctx, question.Call)}
	}
	return Answer{Reason: "there is nobody to ask"}
}
