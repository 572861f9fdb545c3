package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/handlers/browser"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/validator"
)

// flags are shared by all commands. Their JSON names are their own, which is
// how a kept session stores and compares them.
type flags struct {
	Dir              string   `json:"dir" group:"Session" default:"." placeholder:"DIR" help:"The workspace."`
	Window           duration `json:"window" group:"Session" default:"60s" help:"How long a command's call blocks at most."`
	BackgroundWindow duration `json:"background-window" group:"Session" default:"15s" help:"The same for background=\"true\"."`
	Spool            int64    `json:"spool" group:"Session" default:"16777216" placeholder:"BYTES" help:"How much of each stream is kept on disk; 0 for none."`
	OnExit           string   `json:"on-exit" group:"Session" default:"stop" enum:"stop,wait" help:"At the end of input, stop live runs or wait for them."`
	Session          string   `json:"-" group:"Session" placeholder:"DIR" help:"Keep the session alive between invocations of run."`
	IdleTimeout      duration `json:"idle-timeout" group:"Session" default:"30m" help:"End a kept session after this long without a caller or a live run."`

	Fenced        protocol.FenceMode `json:"fenced" group:"Reading" default:"auto" enum:"auto,run,skip" help:"Calls in code fences: auto (run unless prose follows), run or skip."`
	StartsInThink bool               `json:"starts-in-think" group:"Reading" help:"Each turn starts inside a <think> block."`
	SingleTurn    bool               `json:"-" group:"Reading" help:"The input is one live turn: a tool result in it is invented, and cuts it."`

	AllowRule   []validator.Rule `json:"allow-rule" group:"Safety" placeholder:"ID" help:"Switch a validator rule off; repeatable."`
	Deny        []string         `json:"deny" group:"Safety" sep:"none" placeholder:"PREFIX" help:"Refuse commands that start so, such as 'git push'; repeatable."`
	HostCommand []string         `json:"host-command" group:"Safety" sep:"none" placeholder:"PREFIX" help:"Replace the commands that host-restart refuses; repeatable."`
	Approve     bool             `json:"approve" group:"Safety" help:"Ask before each command or write."`
	Sandbox     bool             `json:"sandbox" group:"Safety" help:"Let commands write only to the workspace and the temp folder (Linux)."`
	Writable    []string         `json:"writable" group:"Safety" sep:"none" placeholder:"DIR" help:"One more folder that --sandbox may write to; repeatable."`
	NoRedact    bool             `json:"no-redact" group:"Safety" help:"Do not mask secrets from the environment."`

	Format    string `json:"format" group:"Output" default:"text" enum:"text,jsonl" help:"Print results as text, or events as jsonl."`
	Cards     string `json:"cards" group:"Output" default:"auto" enum:"auto,always,never" help:"Cards on stderr: auto (on a terminal), always or never."`
	Strict    bool   `json:"strict" group:"Output" help:"Exit 1 if any result is neither ok nor running."`
	Stable    bool   `json:"stable" group:"Output" help:"Leave out durations and pids, and show the workspace as $$WORK."`
	Record    string `json:"record" group:"Output" placeholder:"FILE" help:"Record the session as XML."`
	Overwrite bool   `json:"overwrite" group:"Output" help:"Let --record replace an existing file."`

	Browser      bool     `json:"browser" group:"Browser" help:"Register browser_action."`
	BrowserPath  string   `json:"browser-path" group:"Browser" placeholder:"FILE" help:"Chromium's executable, if it is not on PATH."`
	BrowserAllow []string `json:"browser-allow" group:"Browser" placeholder:"HOST" help:"A host that pages may use beside loopback; repeatable."`

	given map[string]bool // on the command line or in the environment
}

// A duration also takes bare seconds, as a call's attributes do.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	spelled := string(text)
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "s"
	}
	parsed, err := time.ParseDuration(spelled)
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a time above 0, such as 30s or 500ms", text)
	}
	*d = duration(parsed)
	return nil
}

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// settle checks the flags and makes their paths absolute.
func (f *flags) settle(parsed *kong.Context) error {
	f.given = map[string]bool{}
	for _, flag := range parsed.Flags() {
		f.given[flag.Name] = len(flag.Envs) > 0 && os.Getenv(flag.Envs[0]) != ""
	}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			f.given[step.Flag.Name] = true
		}
	}
	switch command := parsed.Selected().Name; {
	case f.Spool < 0:
		return errors.New("--spool is negative")
	case f.Session != "" && (command == "serve" || command == "mcp" || command == "agent"):
		return errors.New("--session works with run and stop only")
	case f.Session != "" && f.OnExit == "wait":
		return errors.New("--on-exit wait does not go with --session, whose runs outlive the call")
	}
	var err error
	if f.Dir, err = realFolder("--dir", f.Dir); err != nil {
		return err
	}
	for i, dir := range f.Writable {
		if f.Writable[i], err = realFolder("--writable", dir); err != nil {
			return err
		}
	}
	for _, path := range []*string{&f.Session, &f.Record} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	return f.policy().Validate()
}

func realFolder(flag, dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s %s: no such folder", flag, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (f *flags) policy() validator.Policy {
	return validator.Policy{Allow: f.AllowRule, Deny: f.Deny, HostCommands: f.HostCommand}
}

// config leaves out the hooks, which depend on the command.
func (f *flags) config() transcript.Config {
	config := transcript.Config{
		Dir: f.Dir, Window: time.Duration(f.Window), BackgroundWindow: time.Duration(f.BackgroundWindow), Spool: f.Spool,
		Policy: f.policy(), Sandbox: f.Sandbox, Writable: f.Writable, NoRedact: f.NoRedact, Stable: f.Stable,
		Fenced: f.Fenced, StartsInThink: f.StartsInThink, Tools: f.extraTools(f.Dir),
	}
	if f.Spool == 0 {
		config.Spool = -1
	}
	return config
}

const maxBrowserAction = 30 * time.Second

func (f *flags) extraTools(dir string) []handlers.Tool {
	if !f.Browser {
		return nil
	}
	return []handlers.Tool{browser.New(browser.Config{
		Dir: dir, Path: f.BrowserPath, Allow: f.BrowserAllow, Timeout: min(time.Duration(f.Window), maxBrowserAction),
	})}
}

// idleRegistry is for commands that need the tools' declarations and run nothing.
func (f *flags) idleRegistry() (*handlers.Registry, error) {
	config := f.config()
	config.Sandbox = false
	return handlers.New(config)
}
