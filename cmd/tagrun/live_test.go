//go:build live

package main

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tagrun/tagrun/transcript/record"
)

// A liveTask is done if its check, a command of ours, succeeds in the workspace.
type liveTask struct{ ask, setup, check string }

var liveTasks = []liveTask{
	{ask: "Create an empty file named done.txt.", check: "test -f done.txt"},
	{ask: "Write the word hello into the file greeting.txt.", check: "grep -qi hello greeting.txt"},
	{ask: "Make a folder named build.", check: "test -d build"},
	{ask: "Copy a.txt to b.txt.", setup: "echo one >a.txt", check: "cmp a.txt b.txt"},
	{ask: "Rename old.txt to new.txt.", setup: "echo one >old.txt", check: "test -f new.txt -a ! -e old.txt"},
	{ask: "In app.conf, change 3000 to 8080.", setup: "echo port=3000 >app.conf", check: "grep -qx port=8080 app.conf"},
	{
		ask:   "Add the line milk to the end of list.txt.",
		setup: "echo eggs >list.txt",
		check: `test "$(xargs <list.txt)" = "eggs milk"`,
	},
	{ask: "Run the command: bash make.sh", setup: "echo 'touch made' >make.sh", check: "test -f made"},
	{ask: "Save the output of the date command in now.txt.", check: "grep -q '[0-9]:[0-9]' now.txt"},
	{ask: "Make run.sh executable.", setup: "echo true >run.sh", check: "test -x run.sh"},
}

// triesCall matches a reply that has the start of a call in any dialect. It is wider
// than the parser, so that it finds what the parser misses.
var triesCall = regexp.MustCompile(`(?im)^\W{0,4}<(tool_call|function[= ]|invoke |` +
	`execute_command|write_file|read_file|replace_in_file)|^\s*\{\s*"name"\s*:.*"arguments"`)

func serveModel(t *testing.T) (baseURL string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()
	server := exec.Command("llama-server", "--model", os.Getenv("LIVE_GGUF"), "--host", host, "--port", port,
		"--ctx-size", "8192", "--parallel", "1", "--n-predict", "120", "--temp", "0.3", "--seed", "1", "--jinja")
	must(t, server.Start())
	t.Cleanup(func() {
		server.Process.Kill()
		server.Wait()
	})
	baseURL = "http://" + net.JoinHostPort(host, port)
	// The server has no event for being ready.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get(baseURL + "/health"); err == nil && response.Body.Close() == nil &&
			response.StatusCode == http.StatusOK {
			return baseURL + "/v1"
		}
	}
	t.Fatal("llama-server did not start")
	return ""
}

func TestLiveModel(t *testing.T) {
	baseURL := serveModel(t)
	for dialect := range strings.FieldsSeq(cmp.Or(os.Getenv("LIVE_DIALECTS"), "tags function hermes")) {
		solved, replies, calls, lost := 0, 0, 0, 0
		for _, task := range liveTasks {
			dir := t.TempDir()
			inFolder := func(script string) error { return exec.Command("bash", "-c", `cd "$0"; `+script, dir).Run() }
			must(t, inFolder(task.setup))
			for _, turn := range attempt(t, baseURL, dialect, dir, task.ask).Turns {
				t.Logf("%s, %d calls: %q", dialect, len(turn.Steps), turn.Text)
				if replies, calls = replies+1, calls+len(turn.Steps); turn.Steps == nil && triesCall.MatchString(turn.Text) {
					lost++
					t.Errorf("%s: a call was neither run nor answered in %q", dialect, turn.Text)
				}
			}
			if inFolder(task.check) == nil {
				solved++
			}
		}
		t.Logf("%s: %d of %d tasks solved; %d replies, %d calls answered, %d lost",
			dialect, solved, len(liveTasks), replies, calls, lost)
	}
}

// attempt lets the model's commands run only in isolation, in a scratch folder.
func attempt(t *testing.T, baseURL, dialect, dir, task string) *record.Recording {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	path := filepath.Join(t.TempDir(), "session.xml")
	out, _ := exec.CommandContext(ctx, "tagrun", "agent", "--isolate", "--yes", "--dir", dir, "--record", path,
		"--base-url", baseURL, "--model", "live", "--dialect", dialect, "--max-turns", "2", "--window", "5",
		"--tools", "execute_command,write_file,read_file", "Do this with a tool call. "+task).CombinedOutput()
	recording, err := record.Open(path)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return recording
}
