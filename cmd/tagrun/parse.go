package main

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/tagrun/tagrun/protocol"
)

type parseCommand struct {
	File string `arg:"" optional:"" help:"The transcript; stdin if absent."`
}

func (parseCommand) Help() string { return "Example:\n\n    tagrun parse transcript.txt | jq -r .body" }

func (c parseCommand) Run(f *flags) error {
	dieOnSignal()
	input, err := openInput(c.File)
	if err != nil {
		return err
	}
	session, err := f.idleSession()
	if err != nil {
		return err
	}
	defer session.Close()
	syntax := session.Syntax()
	syntax.Live = f.SingleTurn
	out := bufio.NewWriter(os.Stdout)
	calls, problems := 0, 0
	parser := protocol.NewParser(syntax, func(token protocol.Token) {
		if token.Call == nil {
			return
		}
		calls++
		token.Call.ID = calls
		event := token.Call.Event(protocol.CallEvent)
		if token.Kind != protocol.CallToken {
			problems++
			event = protocol.Event{Kind: protocol.ProblemEvent, ID: calls, Tool: event.Tool, Line: event.Line, Message: token.Text}
		}
		out.WriteString(jsonLine(event))
	})
	if _, err := io.Copy(flushing{parser, out}, input); err != nil {
		return err
	}
	if err := errors.Join(parser.Close(), out.Flush()); err != nil || !f.Strict || problems == 0 {
		return err
	}
	return exitStatus(1)
}

// flushing prints what each piece of input gave, before the next is read.
type flushing struct {
	io.Writer
	out *bufio.Writer
}

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.Writer.Write(p)
	return n, errors.Join(err, f.out.Flush())
}
