package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const testKey = "sk-test-123456789"

func delta(field, text string) string {
	return fmt.Sprintf(`data: {"choices":[{"delta":{%q:%s}}]}`+"\n\n", field, strings.TrimSpace(jsonLine(text)))
}

func finish(reason string) string {
	return `data: {"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}` + "\n\ndata: [DONE]\n\n"
}

func reply(text string) string { return delta("content", text) + finish("stop") }

// An endpoint answers with each of its replies in turn: a stream, or a status.
type endpoint struct {
	mu      sync.Mutex
	replies []any
	heard   []string // the last message of each request
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var request struct{ Messages []struct{ Content string } }
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.Header.Get("Authorization") != "Bearer "+testKey {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	e.heard = append(e.heard, request.Messages[len(request.Messages)-1].Content)
	switch next := e.replies[min(len(e.heard), len(e.replies))-1].(type) {
	case int:
		http.Error(w, `{"error":{"message":"no luck with `+testKey+`"}}`, next)
	case string:
		io.WriteString(w, next)
	}
}

func TestAgent(t *testing.T) {
	const appends = "<execute_command>echo ran >>log</execute_command>"
	for name, c := range map[string]struct {
		replies       []any
		flags         string
		status, runs  int
		heard, stderr string
	}{
		"does a task":     {replies: []any{reply(appends), reply("All done.")}, runs: 1, heard: "[exit 0", stderr: "All done."},
		"retries":         {replies: []any{429, 503, reply(appends), reply("ok")}, runs: 1, stderr: "trying again"},
		"does not retry":  {replies: []any{401, reply(appends)}, status: 1, stderr: "no luck with [redacted"},
		"broken stream":   {replies: []any{delta("content", appends), reply(appends), reply("ok")}, runs: 1, heard: "not run again"},
		"keeps breaking":  {replies: []any{delta("content", appends)}, status: 1, runs: 1, stderr: "broke off"},
		"no finish given": {replies: []any{delta("content", "ok") + "data: [DONE]\n\n"}, stderr: "ok"},
		"reasoning":       {replies: []any{delta("reasoning_content", appends) + delta("reasoning", appends) + reply("ok")}},
		"length limit":    {replies: []any{delta("content", "<execute_command>echo ran >>log") + finish("length"), reply("ok")}, heard: "length limit"},
		"key is withheld": {replies: []any{reply(`<execute_command>echo "key=$OPENAI_API_KEY$SAME."</execute_command>`), reply("ok")}, heard: "\nkey=.\n"},
		"turn limit":      {replies: []any{reply(appends)}, flags: "--yes --max-turns 2", status: 1, runs: 2, stderr: "turn limit"},
		"no terminal":     {replies: []any{reply(appends)}, flags: "--max-turns 2", status: 2, stderr: "--yes"},
		"no endpoint":     {flags: "--yes --base-url=", status: 2, stderr: "--base-url"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := &endpoint{replies: c.replies}
			server := httptest.NewServer(e)
			if c.flags == "" {
				c.flags = "--yes"
			}
			agent := exec.Command("tagrun", append([]string{"agent", "task", "--model", "m"}, strings.Fields(c.flags)...)...)
			var stderr strings.Builder
			agent.Dir, agent.Stderr, agent.SysProcAttr = t.TempDir(), &stderr, &syscall.SysProcAttr{Setsid: true}
			agent.Env = append(os.Environ(), "OPENAI_API_KEY="+testKey, "SAME="+testKey, "TAGRUN_BASE_URL="+server.URL)
			status := exitCode(agent.Run())
			server.Close()
			log, _ := os.ReadFile(filepath.Join(agent.Dir, "log"))
			if runs := strings.Count(string(log), "ran"); status != c.status || runs != c.runs ||
				!strings.Contains(strings.Join(e.heard, ""), c.heard) || !strings.Contains(stderr.String(), c.stderr) {
				t.Errorf("exit status %d, %d runs\nthe model heard %q\nstderr: %s", status, runs, e.heard, stderr.String())
			}
		})
	}
}
