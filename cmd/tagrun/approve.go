package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/cards"
	"github.com/tagrun/tagrun/protocol"
)

// shownContent is how many lines of a file a question shows. A command is
// always shown whole.
const shownContent = 40

// askOnTerminal returns an approval hook. It uses the controlling terminal,
// since stdin carries the transcript. The display may be nil.
func askOnTerminal(display *cards.Display, otherwise string) (func(context.Context, protocol.Call) bool, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil, usageError{fmt.Errorf("there is no terminal to ask for approval on; %s", otherwise)}
	}
	var asking sync.Mutex
	lines := bufio.NewReader(terminal)
	var reading chan string // outlives a canceled question
	return func(ctx context.Context, call protocol.Call) bool {
		asking.Lock()
		defer asking.Unlock()
		if display != nil {
			defer display.Pause()()
		}
		fmt.Fprint(terminal, question(call))
		if reading == nil {
			reading = make(chan string, 1)
			go func(answer chan<- string) {
				line, _ := lines.ReadString('\n')
				answer <- strings.ToLower(strings.TrimSpace(line))
			}(reading)
		}
		select {
		case answer := <-reading:
			reading = nil
			return answer == "y" || answer == "yes"
		case <-ctx.Done():
			fmt.Fprintln(terminal)
			return false
		}
	}, nil
}

func question(call protocol.Call) string {
	var b strings.Builder
	b.WriteString(call.Tool)
	for _, attr := range call.Attrs {
		fmt.Fprintf(&b, " %s=%.200q", attr.Name, attr.Value)
	}
	lines := strings.Split(strings.TrimSuffix(call.Body, "\n"), "\n")
	if hidden := len(lines) - shownContent; hidden > 0 && call.Tool != "execute_command" {
		lines = append(lines[:shownContent], fmt.Sprintf("… and %d more lines", hidden))
	}
	return cards.Literal(b.String()+"\n  "+strings.Join(lines, "\n  ")) + "\nAllow? [y/N] "
}
