package golden

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagrun/tagrun/transcript"
)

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
	want = strings.ReplaceAll(want, "\r\n", "\n")
	check := newComparison(o, want)
	if err := o.play(ctx, path, input, check); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	got := check.printed.String()
	switch {
	case exists && strings.TrimRight(want, "\n") == strings.TrimRight(got, "\n"):
		return nil
	case o.Update:
		return renameio.WriteFile(goldenPath, []byte(got), 0o644)
	}
	place, why := check.verdict()
	if why == nil {
		return nil
	}
	return fmt.Errorf("%s: %s differs from %s: %w (-want +got):\n%s", path, place, goldenPath, why, lineDiff(want, got))
}

// play runs a transcript as tagrun run --stable would.
func (o Options) play(ctx context.Context, path, input string, check *comparison) error {
	config := o.Config
	config.Stable, config.OnEvent = true, check.observe
	return inWorkspace(path, func(dir string) (err error) {
		config.Dir = dir
		if config.Env, err = fixedEnv(dir, o.Config.Env); err != nil {
			return err
		}
		return o.withSession(config, func(session *transcript.Session) error {
			check.session = session
			return session.Play(ctx, strings.NewReader(input))
		})
	})
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return string(data), err
}
