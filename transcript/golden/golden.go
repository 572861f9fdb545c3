// Package golden replays transcripts against the results they gave before.
//
// A case is either NAME.txt, a transcript whose results are in NAME.golden, or
// NAME.xml, a recording. It runs in a fresh temporary workspace, seeded from
// NAME.files if that exists, and with the flags in NAME.flags. Its commands really execute.
package golden

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/internal/input"
	"github.com/tagrun/tagrun/shell"
	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/transcript/record"
)

// A Format is a form of transcript: "text", "messages" or "sse". The zero Format is text.
type Format = input.Format

// Options adjust a replay. The zero value is the default.
type Options struct {
	// Config is the base of each case's session, less Dir, Stable and OnEvent.
	// Its Env is added to the fixed environment.
	Config transcript.Config
	// Tools, if set, makes tools for each case, for those that keep state or
	// need its workspace.
	Tools func(dir string) []handlers.Tool
	// Scrub masks what a command prints differently each time.
	Scrub []*regexp.Regexp
	// Update writes the goldens and does not compare them.
	Update bool
	// Exact compares bytes. Otherwise results that differ only in tagrun's own
	// wording, or in the lines that a preview picked, pass.
	Exact bool
	// Jobs is how many cases Replay runs at once; 0 is one for each processor.
	Jobs int
	// Input is the form of the transcripts. NAME.json, NAME.jsonl and NAME.sse have their own.
	Input Format
	// Run, if set, picks the cases whose path, less its extension, it matches.
	Run *regexp.Regexp

	// These come only from a case's flags.
	singleTurn, needsBrowser bool
	wasIn                    string // the folder that calls take for the workspace
}

// An Outcome is how one case went.
type Outcome struct {
	Path        string
	Err         error // nil if the case passed; a mismatch holds a diff
	Warning     string
	Done, Total int // cases, this one included
	Took        time.Duration
}

// Test replays the cases in a file or folder, each as a parallel subtest.
// TAGRUN_UPDATE=1 in the environment sets Update.
func Test(t *testing.T, path string, options Options) {
	t.Helper()
	cases, err := options.findCases([]string{path})
	if err != nil {
		t.Fatal(err)
	}
	options.Update = options.Update || os.Getenv("TAGRUN_UPDATE") == "1"
	t.Cleanup(options.shareKeepers())
	for _, file := range cases {
		name, _ := filepath.Rel(path, file)
		if name == "." {
			name = filepath.Base(file)
		}
		t.Run(stem(name), func(t *testing.T) {
			t.Parallel()
			outcome := options.replay(t.Context(), file)
			if outcome.Warning != "" {
				t.Log(outcome.Warning)
			}
			if outcome.Err != nil {
				t.Error(outcome.Err)
			}
		})
	}
}

// Replay replays the cases in the given files and folders, and reports each as
// it ends, one at a time. It fails only if a path has no case or the context ends.
func Replay(ctx context.Context, paths []string, options Options, report func(Outcome)) error {
	cases, err := options.findCases(paths)
	if err != nil {
		return err
	}
	defer options.shareKeepers()()
	var workers sync.WaitGroup
	var reporting sync.Mutex
	done := 0
	pending := make(chan string, len(cases))
	for _, path := range cases {
		pending <- path
	}
	close(pending)
	for range min(max(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)), 1), len(cases)) {
		workers.Go(func() {
			for path := range pending {
				if ctx.Err() != nil {
					return
				}
				outcome := options.replay(ctx, path)
				reporting.Lock()
				if done++; ctx.Err() == nil {
					outcome.Done, outcome.Total = done, len(cases)
					report(outcome)
				}
				reporting.Unlock()
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}

func (o *Options) shareKeepers() (release func()) {
	o.Config.Lender, _ = shell.New(shell.Config{}) // fails only with a sandbox
	return o.Config.Lender.Close
}

func (o Options) replay(ctx context.Context, path string) Outcome {
	outcome, started, given := Outcome{Path: path}, time.Now(), o.Config
	var recording *record.Recording
	if hasExtension(path, ".xml") {
		if recording, outcome.Err = record.Open(path); outcome.Err != nil {
			return outcome
		}
		o.Config = configToReplay(recording, given)
	}
	if outcome.Err = o.readFlags(stem(path) + ".flags"); outcome.Err != nil {
		return outcome
	}
	if loosened := tighten(&o.Config, given); loosened != nil {
		outcome.Warning = fmt.Sprintf("%s: %s would loosen the caller's policy, and is left out",
			path, strings.Join(loosened, ", "))
	}
	if recording == nil {
		outcome.Err = o.replayTranscript(ctx, path)
	} else if outcome.Err = o.replayRecording(ctx, path, recording); recording.Truncated {
		outcome.Warning = path + " was cut short; replaying it up to its last whole entry"
	}
	outcome.Took = time.Since(started)
	return outcome
}
