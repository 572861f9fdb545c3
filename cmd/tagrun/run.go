package main

import (
	"context"
	"errors"
	"os"
)

type runCommand struct {
	File string `arg:"" optional:"" help:"The transcript; stdin if absent."`
}

func (runCommand) Help() string {
	return `Each call runs as soon as it closes. The end of input ends the session and stops its runs.

Examples:

    echo '<execute_command>ls</execute_command>' | tagrun run
    model | tagrun run --session .s`
}

func (c runCommand) Run(ctx context.Context, f *flags) error {
	if sameFile(c.File, f.Record) {
		return usageError{errors.New("--record names the transcript itself")}
	}
	input, err := openInput(c.File)
	if err != nil {
		return err
	}
	if f.Session != "" {
		return runInKeptSession(ctx, f, input)
	}
	ctx, out := newOutput(ctx, f, f.Format)
	config := f.config()
	if f.Approve {
		if config.Approve, err = askOnTerminal(out.cards, "leave out --approve"); err != nil {
			return err
		}
	}
	session, err := out.openSession(f, config)
	if err != nil {
		return err
	}
	play := session.Play
	if f.SingleTurn {
		play = session.PlayTurn
	}
	return out.finish(ctx, f, session, play(ctx, input))
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
