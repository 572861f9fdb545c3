package main

import (
	"os"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/serve"
)

type toolsCommand struct{}

func (toolsCommand) Help() string {
	return `With --format jsonl it prints each tool's JSON Schema instead.

Example:

    tagrun tools --browser > system-prompt.txt`
}

func (toolsCommand) Run(f *flags) error {
	session, err := f.idleSession(true)
	if err != nil {
		return err
	}
	defer session.Close()
	text := session.Prompt()
	if f.Format == "jsonl" {
		text = ""
		for _, declaration := range serve.Declarations(session) {
			text += jsonLine(declaration)
		}
	}
	_, err = os.Stdout.WriteString(text)
	return err
}
