package main

import (
	"bufio"
	"errors"
	"os"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/story"
)

type showCommand struct {
	Recording string `arg:"" help:"The recording."`
	HTML      bool   `name:"html" env:"-" help:"Print one self-contained page, with a timeline."`
}

func (showCommand) Help() string {
	return "Example:\n\n    tagrun show --html session.xml > session.html"
}

func (c showCommand) Run(f *flags) error {
	dieOnSignal()
	recording, err := openRecording(c.Recording)
	if err != nil {
		return err
	}
	then := recording.Config
	f.Browser, f.Tools = true, nil
	f.Dialect, f.OnlyDialect, f.Fenced, f.StartsInThink = then.Dialect, then.OnlyDialect, then.Fenced, then.StartsInThink
	session, err := f.idleSession(false)
	if err != nil {
		return err
	}
	defer session.Close()
	told, out := story.Of(recording, session.Syntax()), bufio.NewWriter(os.Stdout)
	if c.HTML {
		err = told.WriteHTML(out)
	} else {
		told.WriteText(out)
	}
	return errors.Join(err, out.Flush())
}
