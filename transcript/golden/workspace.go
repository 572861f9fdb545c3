package golden

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/transcript"
)

// inWorkspace gives a case a fresh workspace, and leaves nothing of it behind.
func inWorkspace(path string, use func(dir string) error) (err error) {
	parent, err := os.MkdirTemp("", "tagrun-replay-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, removeAll(parent)) }()
	real, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return err
	}
	dir, seed := filepath.Join(real, "work"), stem(path)+".files"
	if _, missing := os.Stat(seed); missing != nil {
		err = os.Mkdir(dir, 0o777)
	} else if err = os.CopyFS(dir, os.DirFS(seed)); err != nil {
		err = fmt.Errorf("copying %s: %w", seed, err)
	}
	if err != nil {
		return err
	}
	return use(dir)
}

// removeAll copes with the read-only folders that some tools leave.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// fixedEnv is the same on every machine but for PATH. The home and temp
// folders start with the workspace's path, and so show as $WORK.home and $WORK.tmp.
func fixedEnv(dir string, extra []string) ([]string, error) {
	home, temp := dir+".home", dir+".tmp"
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + temp, "USER=tagrun", "LC_ALL=C", "TZ=UTC"}
	return append(env, extra...), errors.Join(os.Mkdir(home, 0o777), os.Mkdir(temp, 0o777))
}

const browserTool = "browser_action"

func (o Options) withSession(config transcript.Config, use func(*transcript.Session) error) error {
	if o.Tools != nil {
		config.Tools = slices.Concat(config.Tools, o.Tools(config.Dir))
	}
	if o.needsBrowser &&
		!slices.ContainsFunc(config.Tools, func(tool handlers.Tool) bool { return tool.Name == browserTool }) {
		return errors.New("the case needs the browser; give replay --browser, or the tool in Options.Tools")
	}
	if config.Isolate && config.Env != nil { // its home is as private as its workspace
		config.Writable = append(slices.Clip(config.Writable), config.Dir+".home")
	}
	session, err := transcript.NewSession(config)
	if err != nil {
		return err
	}
	return errors.Join(use(session), session.Close())
}
