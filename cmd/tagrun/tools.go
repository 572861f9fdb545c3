package main

import "os"

type toolsCommand struct{}

func (toolsCommand) Help() string {
	return "Example:\n\n    tagrun tools --browser > system-prompt.txt"
}

func (toolsCommand) Run(f *flags) error {
	session, err := f.idleSession()
	if err != nil {
		return err
	}
	defer session.Close()
	_, err = os.Stdout.WriteString(session.Prompt())
	return err
}
