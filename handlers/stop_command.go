package handlers

import (
	"context"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

func (r *Registry) stopCommand() Tool {
	return Tool{
		Name:    "stop_command",
		Doc:     "Ends a run and every process that it started.",
		Params:  []Param{{Name: "run_id", Required: true, Doc: `the run to end, or "last"`}},
		Example: `<stop_command run_id="run_1"/>`,
		Check:   r.checkRunID,
		Run: func(_ context.Context, args Args) protocol.Result {
			run, err := r.runs.find(args.String("run_id"))
			if err != nil {
				return failure("stop_command failed: %v", err)
			}
			wasLive := run.State().Live
			run.Kill("stop_command")
			<-run.Done()
			p := run.report()
			if !wasLive {
				p.add("[it had already ended]")
			}
			p.addNewOutput(bothStreams, (*view.View).Preview)
			if p.state.Survivors != nil {
				return p.result(protocol.Failed)
			}
			return p.result(protocol.OK)
		},
	}
}
