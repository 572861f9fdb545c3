package handlers

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

func executeCommand(config Config) Tool {
	commandOf := func(args Args) Command {
		command := Command{
			Script: args.Body, Dir: args.String("cwd"), Timeout: args.Duration("timeout_seconds"),
			Window: config.Window, Until: args.Regexp("until"), Background: args.Bool("background"),
		}
		if command.Background {
			command.Window = config.BackgroundWindow
		}
		return command
	}
	return Tool{
		Name: "execute_command",
		Doc: fmt.Sprintf("Runs a command in a new bash, with no input and no terminal; cd and variables do not carry over. "+
			"It returns when the command ends or after %g s, and then the command keeps running under its run_id. "+
			"You see up to %d KiB of each stream: the start, the end and what explains a failure. "+
			"Heredocs and code of several lines after python -c or node -e are refused; use write_file.",
			config.Window.Seconds(), view.PreviewSize>>10),
		Params: []Param{
			{Name: "cwd", Doc: "the folder to run in, relative to the workspace"},
			{Name: "background", Type: Bool, Doc: fmt.Sprintf(
				"for servers and watchers: return after %g s at most", config.BackgroundWindow.Seconds())},
			{Name: "timeout_seconds", Type: Seconds, Doc: "kill the command, and all it started, after this long"},
			{Name: "until", Type: Pattern, Doc: "return as soon as a line of output matches"},
		},
		Body:    "command",
		Example: `<execute_command cwd="."><![CDATA[ls -l]]></execute_command>`,
		Mutates: true,
		Check: func(args Args) error {
			return cmp.Or(args.Runs().Check(commandOf(args)), checkCommandForMarker(args))
		},
		Run: func(ctx context.Context, args Args) protocol.Result {
			result, err := args.Runs().Execute(ctx, commandOf(args))
			return orFailure("execute_command", result, err)
		},
	}
}

func checkCommandForMarker(args Args) error {
	if marker := args.Marker(args.Body); marker != "" {
		return Refusal(marker + " stands for a secret that you were not shown, and would be taken for the real value. " +
			"Nothing ran. Use the variable of that name, or leave the secret's line as it is.")
	}
	return nil
}
