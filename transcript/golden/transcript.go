package golden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tagrun/tagrun/internal/input"
	"github.com/tagrun/tagrun/transcript"
)

func (o Options) replayTranscript(ctx context.Context, path string) error {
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
	if err := o.play(ctx, path, check); err != nil {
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
	return fmt.Errorf("%s: %s differs from %s: %w (-want +got):\n%s",
		path, place, goldenPath, why, lineDiff(goldenPath, want, got))
}

// play runs a transcript as tagrun run --stable would.
func (o Options) play(ctx context.Context, path string, check *comparison) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	source, format := decoded(file), cmp.Or(formatOf(path), o.Input, input.Text)
	config := o.Config
	config.Stable, config.OnEvent = true, check.observe
	return inWorkspace(path, func(dir string) (err error) {
		config.Dir = dir
		if config.Env, err = fixedEnv(dir, o.Config.Env); err != nil {
			return err
		}
		return o.withSession(config, func(session *transcript.Session) error {
			if check.session = session; o.wasIn != "" {
				text, err := io.ReadAll(source)
				if source = strings.NewReader(relocator(o.wasIn, dir)(string(text))); err != nil {
					return err
				}
			}
			if o.singleTurn && format == input.Text {
				return session.PlayTurn(ctx, input.AsText(source))
			}
			return input.Play(ctx, session, format, source)
		})
	})
}

func decoded(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(decoded(file))
	return string(data), err
}
