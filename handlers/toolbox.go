package handlers

import (
	"fmt"
	"slices"
	"sync"
)

// A toolbox holds a session's tools, the built-in ones first.
type toolbox []Tool

func builtInTools(config Config) toolbox {
	tools := toolbox{
		executeCommand(config), waitUntil(config), readCommandTail(), listRecentCommands(), stopCommand(),
		writeFile(), readFile(), replaceInFile(),
	}
	for i := range tools {
		tools[i].builtIn = true
	}
	return tools
}

func newToolbox(config Config) (toolbox, error) {
	tools := builtInTools(config)
	for _, tool := range config.Tools {
		if err := tool.validate(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(tool.names(), func(name string) bool { return tools.find(name) != nil }) {
			return nil, fmt.Errorf("tool %q: the name is taken", tool.Name)
		}
		tool.builtIn = false // also if it was made from one
		tools = append(tools, tool)
	}
	return tools, nil
}

// find takes a name or an alias, and returns nil if there is no such tool.
func (tools toolbox) find(name string) *Tool {
	for i := range tools {
		if tool := &tools[i]; tool.Name == name || slices.Contains(tool.Aliases, name) {
			return tool
		}
	}
	return nil
}

func (tools toolbox) names() (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

func (tools toolbox) close() {
	var closing sync.WaitGroup
	for _, tool := range tools {
		if tool.Close != nil {
			closing.Go(tool.Close)
		}
	}
	closing.Wait()
}
