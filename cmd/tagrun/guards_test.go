package main

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tagrun/tagrun/protocol"
)

// A trial sends one harmless command down one of the roads into tagrun.
type trial struct {
	*testing.T
	dir, script string
	flags       []string
	answer      string // to a question about approval
	fileLimit   string // in blocks of 512 bytes, as ulimit -f takes it
}

const trialSecret = "plum-orchard-7741"

// command gives tagrun a controlling terminal on which the answer is typed already.
func (t trial) command(args ...string) *exec.Cmd {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		keyboard.Close()
		terminal.Close()
	})
	io.WriteString(keyboard, t.answer+"\n")
	launch := "set -o posix; ulimit -f " + cmp.Or(t.fileLimit, "unlimited") + `; exec tagrun "$@"`
	command := exec.Command("bash", slices.Concat([]string{"-c", launch, "bash"}, args, t.flags)...)
	command.Dir, command.ExtraFiles = t.dir, []*os.File{terminal}
	command.Env = append(os.Environ(), "SHOP_TOKEN="+trialSecret, "OPENAI_API_KEY="+testKey)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 3}
	return command
}

func (t trial) call() string { return "<execute_command>" + t.script + "</execute_command>" }

func (t trial) pipe(args ...string) string {
	command := t.command(args...)
	command.Stdin = strings.NewReader(t.call())
	out, _ := command.Output()
	return string(out)
}

// Each road returns all that its caller, or its model, was told.
var roads = map[string]func(trial) string{
	"pipe": func(t trial) string { return t.pipe("run") },
	"kept": func(t trial) string {
		folder := filepath.Join(t.TempDir(), "s")
		defer exec.Command("tagrun", "stop", "--session", folder).Run()
		return t.pipe("run", "--session", folder)
	},
	"serve": func(t trial) (told string) {
		command := t.command("serve")
		requests, _ := command.StdinPipe()
		events, _ := command.StdoutPipe()
		command.Start()
		defer command.Wait()
		defer requests.Close()
		io.WriteString(requests, jsonLine(map[string]string{"op": "feed", "text": t.call()})+`{"op":"end_turn"}`+"\n")
		for decoder := json.NewDecoder(events); ; {
			var e protocol.Event
			if decoder.Decode(&e) != nil || e.Kind == protocol.TurnEndEvent {
				return told
			}
			if told += e.Text; e.Kind == protocol.ApprovalEvent {
				io.WriteString(requests, jsonLine(map[string]any{"op": "approve", "id": e.ID, "allow": t.answer == "y"}))
			}
		}
	},
	"mcp": func(t trial) string {
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
		session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: t.command("mcp")}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		params := &mcp.CallToolParams{Name: "execute_command", Arguments: map[string]any{"command": t.script}}
		if result, err := session.CallTool(t.Context(), params); err == nil {
			return result.Content[0].(*mcp.TextContent).Text
		}
		return ""
	},
	"agent": func(t trial) string {
		model := &endpoint{replies: []any{reply(t.call()), reply("Done.")}}
		server := httptest.NewServer(model)
		out, _ := t.command("agent", "task", "--yes", "--model", "m", "--base-url", server.URL).Output()
		server.Close()
		return string(out) + strings.Join(model.heard, "")
	},
}

func TestEveryGuardHoldsOnEveryRoad(t *testing.T) {
	const makes = "mkdir made"
	for guard, c := range map[string]struct {
		trial
		runs bool
		told string
	}{
		"declined": {trial{script: makes, flags: []string{"--approve"}, answer: "n"}, false, "declined"},
		"approved": {trial{script: makes, flags: []string{"--approve"}, answer: "y"}, true, "[exit 0"},
		"policy":   {trial{script: makes, flags: []string{"--deny", "mkdir"}}, false, "refused: denied"},
		"masking":  {trial{script: makes + "; echo $SHOP_TOKEN", flags: []string{"--record", "r"}}, true, "\n[redacted:SHOP_TOKEN]"},
		"recording": {
			trial{script: makes + " #" + strings.Repeat("x", 2000), flags: []string{"--record", "r"}, fileLimit: "2"}, false, "",
		},
	} {
		for name, road := range roads {
			t.Run(guard+"/"+name, func(t *testing.T) {
				t.Parallel()
				trial := c.trial
				trial.T, trial.dir = t, t.TempDir()
				told := road(trial)
				recording, _ := os.ReadFile(filepath.Join(trial.dir, "r"))
				if _, err := os.Stat(filepath.Join(trial.dir, "made")); (err == nil) != c.runs ||
					strings.Contains(told, "run_1") != c.runs {
					t.Errorf("the command ran: %v", err == nil)
				}
				if !strings.Contains(told, c.told) || strings.Contains(told+string(recording), trialSecret) {
					t.Errorf("the caller was told %q\nthe recording: %s", told, recording)
				}
				if slices.Contains(trial.flags, "--record") && !strings.Contains(string(recording), makes) {
					t.Errorf("the recording lacks the call: %s", recording)
				}
			})
		}
	}
}
