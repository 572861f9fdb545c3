package golden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
)

// A stretch is part of the output, and where it comes from.
type stretch struct {
	text       string
	turn, call int
	tool       string
}

func (o Options) replayTranscript(ctx context.Context, path string) error {
	input, err := readText(path)
	if err != nil {
		return err
	}
	goldenPath := stem(path) + ".golden"
	want, err := readText(goldenPath)
	if missing := errors.Is(err, fs.ErrNotExist); missing && !o.Update {
		return fmt.Errorf("%s is missing; --update, or TAGRUN_UPDATE=1, writes it", goldenPath)
	} else if err != nil && !missing {
		return err
	}
	exists := err == nil
	stretches, err := o.play(ctx, path, input)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var got strings.Builder
	for _, s := range stretches {
		got.WriteString(s.text)
	}
	want = strings.ReplaceAll(want, "\r\n", "\n")
	switch {
	case exists && strings.TrimRight(want, "\n") == strings.TrimRight(got.String(), "\n"):
		return nil
	case o.Update:
		return writeAtomically(goldenPath, got.String())
	}
	return fmt.Errorf("%s: %s differs from %s (-want +got):\n%s", path, firstDifference(stretches, want), goldenPath, lineDiff(want, got.String()))
}

// play returns what tagrun run --stable would print.
func (o Options) play(ctx context.Context, path, input string) (stretches []stretch, err error) {
	turn, call := 1, 0
	config := o.Config
	config.Stable = true
	config.OnEvent = func(e protocol.Event) {
		switch e.Kind {
		case protocol.ResultEvent:
			text := protocol.Result{Tool: e.Tool, Status: e.Status, RunID: e.RunID, Text: o.scrub(e.Text)}.XML()
			if call++; call == 1 {
				text = protocol.BlockStart + text
			}
			stretches = append(stretches, stretch{text, turn, call, e.Tool})
		case protocol.TurnEndEvent:
			if call > 0 {
				stretches[len(stretches)-1].text += protocol.BlockEnd
			}
			turn, call = turn+1, 0
		}
	}
	err = inWorkspace(path, func(dir string) (err error) {
		config.Dir = dir
		if config.Env, err = fixedEnv(dir, o.Config.Env); err != nil {
			return err
		}
		return o.withSession(config, func(session *transcript.Session) error { return session.Play(ctx, strings.NewReader(input)) })
	})
	return stretches, err
}

func firstDifference(stretches []stretch, want string) string {
	for i, s := range stretches {
		var same bool
		if want, same = strings.CutPrefix(want, s.text); !same {
			return fmt.Sprintf("turn %d, call %d (%s)", s.turn, s.call, s.tool)
		} else if i == len(stretches)-1 {
			return fmt.Sprintf("what follows turn %d, call %d", s.turn, s.call)
		}
	}
	return "turn 1, which has no call,"
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}

func writeAtomically(path, content string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".golden-")
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Chmod(0o644), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return err
}
