package golden_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/transcript/golden"
	"github.com/tagrun/tagrun/transcript/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestDocumentedBehaviour(t *testing.T) {
	golden.Test(t, "../../testdata/golden", golden.Options{Exact: true})
}

// Replay, unlike Test, never rewrites a golden unasked.
func TestReleasedGoldensStillPass(t *testing.T) {
	released := []string{"../../testdata/released"}
	err := golden.Replay(t.Context(), released, golden.Options{Jobs: 4}, func(o golden.Outcome) {
		if o.Err != nil {
			t.Error(o.Err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestVersion1RecordingReplays(t *testing.T) {
	golden.Test(t, "../../testdata/recordings/v1.xml", golden.Options{})
}

func replayOne(t *testing.T, path string, options golden.Options) (err error) {
	t.Helper()
	reports := 0
	if err := golden.Replay(t.Context(), []string{path}, options, func(o golden.Outcome) { err, reports = o.Err, reports+1 }); err != nil ||
		reports != 1 {
		t.Fatalf("%d reports, error %v", reports, err)
	}
	return err
}

func TestUsersOwnTools(t *testing.T) {
	path := filepath.Join(t.TempDir(), "own.txt")
	os.WriteFile(path, []byte("<greet/>"), 0o600)
	saying := func(text string, update bool) golden.Options {
		return golden.Options{Update: update, Config: transcript.Config{Tools: []handlers.Tool{{
			Name: "greet", Run: func(context.Context, handlers.Args) protocol.Result { return protocol.Result{Text: text} },
		}}}}
	}
	if err := replayOne(t, path, saying("hello", true)); err != nil {
		t.Fatal(err)
	}
	if err := replayOne(t, path, saying("goodbye", false)); err == nil ||
		!strings.Contains(err.Error(), "turn 1, call 1 (greet)") {
		t.Errorf("error %v", err)
	}
}

func TestReplayStaysOutOfTheRecordedWorkspace(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path := filepath.Join(t.TempDir(), "r.xml")
	config := transcript.Config{
		Dir:     dir,
		Approve: func(_ context.Context, call protocol.Call) bool { return !strings.Contains(call.Body, "declined") },
	}
	writer, err := record.Create(path, config, false)
	if err != nil {
		t.Fatal(err)
	}
	config.OnEvent = func(e protocol.Event) { writer.Observe(e) }
	session, err := transcript.NewSession(config)
	if err != nil {
		t.Fatal(err)
	}
	session.Play(t.Context(), strings.NewReader("<execute_command>touch declined</execute_command>"+
		"<execute_command>echo x >>"+dir+"/log; ls; for i in $(seq 500); do pwd; done</execute_command>"))
	session.Close()
	writer.Close()
	if err := replayOne(t, path, golden.Options{}); err != nil {
		t.Error(err)
	}
	if log, _ := os.ReadFile(filepath.Join(dir, "log")); string(log) != "x\n" {
		t.Errorf("the recorded workspace's log is %q", log)
	}
}
