package handlers

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A toolbox holds a session's tools, the built-in ones first.
type toolbox []Tool

// yielding are the built-in tools that came after the first release. An embedder's
// tool of the same name takes their place.
var yielding = []string{"undo_edit", "send_input"}

func builtInTools(config Config) toolbox {
	tools := toolbox{
		executeCommand(config), waitUntil(config), readCommandTail(), listRecentCommands(), stopCommand(),
		writeFile(), readFile(), replaceInFile(), undoEdit(),
	}
	for i := range tools {
		tools[i].builtIn = true
	}
	return tools
}

func newToolbox(config Config) (toolbox, error) {
	tools := slices.DeleteFunc(builtInTools(config), func(tool Tool) bool {
		return slices.Contains(yielding, tool.Name) && toolbox(config.Tools).find(tool.Name) != nil
	})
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
	return tools.only(config.Offered)
}

// only returns the named tools, or all if there are no names.
func (tools toolbox) only(names []string) (toolbox, error) {
	var wanted []string
	for _, name := range names {
		tool := tools.find(strings.ToLower(strings.TrimSpace(name)))
		if tool == nil {
			return nil, fmt.Errorf("there is no tool %q to offer; the tools are %s", name, strings.Join(tools.names(), ", "))
		}
		wanted = append(wanted, tool.Name)
	}
	return slices.DeleteFunc(tools, func(tool Tool) bool { return wanted != nil && !slices.Contains(wanted, tool.Name) }), nil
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
