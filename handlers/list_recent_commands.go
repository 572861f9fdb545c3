package handlers

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tagrun/tagrun/protocol"
)

func (r *Registry) listRecentCommands() Tool {
	return Tool{
		Name: "list_recent_commands",
		Doc:  fmt.Sprintf("Lists the last %d runs and any older one that is still running, newest last.", recentRuns),
		Run: func(context.Context, Args) protocol.Result {
			text := ""
			for _, run := range r.runs.listed() {
				text = withLine(text, run.statusLine(run.State())+" $ "+run.title())
			}
			return protocol.Result{Text: cmp.Or(text, "No command has run yet.")}
		},
	}
}
