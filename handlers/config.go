// Package handlers holds the tools, and the one road that every call takes to
// them: binding, validation, approval, running.
package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/shell"
	"github.com/tagrun/tagrun/validator"
)

const (
	defaultWindow           = 60 * time.Second
	defaultBackgroundWindow = 15 * time.Second
	defaultSpool            = 16 << 20
)

// Config describes a session. Every zero value is a useful default.
type Config struct {
	Dir string   // the workspace; "" is the current folder
	Env []string // what commands inherit; nil is os.Environ()
	// Withheld names variables of Env that commands do not get. Their values
	// are masked all the same.
	Withheld []string

	Window           time.Duration // how long a command's call blocks at most; 0 is 60 s
	BackgroundWindow time.Duration // the same with background="true"; 0 is 15 s
	Spool            int64         // bytes of a stream kept on disk; 0 is 16 MiB, negative none

	Policy validator.Policy
	// Sandbox lets commands write only to the workspace, the temp folder,
	// harmless devices and Writable.
	Sandbox  bool
	Writable []string
	NoRedact bool // show secrets from the environment

	// Stable makes results repeatable: no durations or pids, and "$WORK" for
	// the workspace. Text events are whole lines, and output comes with results.
	Stable bool
	// DirAlias, if set, is shown in place of the workspace's path.
	DirAlias string

	Fenced        protocol.FenceMode
	StartsInThink bool

	// Lender, if set, shares its helper processes, which makes many short
	// sessions cheaper. They still see and kill only their own runs.
	Lender *shell.Shell

	Tools []Tool // beside the built-in ones
	// Approve, if set, is asked before each command and write. It should
	// return false when the context ends.
	Approve func(context.Context, protocol.Call) bool
	// OnEvent sees every event, one at a time and with secrets masked. While it
	// blocks calls wait, but commands do not. It must not call the session.
	OnEvent func(protocol.Event)
}

// settled checks the config and fills in its defaults.
func (c Config) settled() (Config, error) {
	if err := c.Policy.Validate(); err != nil {
		return c, err
	}
	if c.Window < 0 || c.BackgroundWindow < 0 {
		return c, errors.New("a return window is negative")
	}
	if !slices.Contains([]protocol.FenceMode{"", protocol.FenceAuto, protocol.FenceRun, protocol.FenceSkip}, c.Fenced) {
		return c, fmt.Errorf("unknown fence mode %q", c.Fenced)
	}
	var err error
	if c.Dir, err = realFolder(cmp.Or(c.Dir, ".")); err != nil {
		return c, fmt.Errorf("the workspace: %w", err)
	}
	if c.Env == nil {
		c.Env = os.Environ()
	}
	if c.Stable {
		c.DirAlias = cmp.Or(c.DirAlias, "$WORK")
	}
	if c.Dir == "/" {
		c.DirAlias = ""
	}
	c.Window = cmp.Or(c.Window, defaultWindow)
	c.BackgroundWindow = cmp.Or(c.BackgroundWindow, defaultBackgroundWindow)
	c.Spool = max(cmp.Or(c.Spool, defaultSpool), 0)
	return c, nil
}

func realFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(dir)
}

// unattended keeps programs from paging, prompting, colouring and buffering.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER=",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "DEBIAN_FRONTEND=noninteractive",
	"NO_COLOR=1", "TERM=dumb", "PYTHONUNBUFFERED=1",
}

// Some tools take any value of FORCE_COLOR, even 0, for yes.
var attended = []string{"FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "COLORTERM", "GIT_ASKPASS", "SSH_ASKPASS", "SUDO_ASKPASS", "PWD", "OLDPWD"}

func (c Config) commandEnv() []string {
	env := slices.DeleteFunc(slices.Clone(c.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(attended, name) || slices.Contains(c.Withheld, name) ||
			slices.ContainsFunc(unattended, func(fixed string) bool { return strings.HasPrefix(fixed, name+"=") })
	})
	return slices.Clip(append(env, unattended...))
}

func (c Config) getenv(name string) string {
	for _, entry := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// absolute resolves a path as a model writes it.
func (c Config) absolute(path string) string {
	if home := c.getenv("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}
