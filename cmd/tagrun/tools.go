package main

import "os"

type toolsCommand struct{}

func (toolsCommand) Help() string {
	return "Example:\n\n    tagrun tools --browser > system-prompt.txt"
}

func (toolsCommand) Run(f *flags) error {
	registry, err := f.idleRegistry()
	if err != nil {
		return err
	}
	defer registry.Close()
	_, err = os.Stdout.WriteString(registry.Prompt())
	return err
}
