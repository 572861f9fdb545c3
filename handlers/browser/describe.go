package browser

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tagrun/tagrun/protocol"
)

const (
	screenshotDir   = ".tagrun/screenshots"
	keptScreenshots = 100
	maxFields       = 30
)

func (t *tool) describe(seen *sight) protocol.Result {
	result := protocol.Result{Image: seen.screenshot}
	var b strings.Builder
	if seen.refused != "" {
		result.Status = protocol.Refused
		b.WriteString(refusal(seen.refused) + "\n")
	} else if seen.fault != nil {
		result.Status = protocol.Failed
		b.WriteString(failure(seen.fault).Text + "\n")
	}
	fmt.Fprintf(&b, "URL: %s\nTitle: %s\n", seen.URL, seen.Title)
	if seen.status != 0 && (strings.HasPrefix(seen.URL, "http") || seen.fault == nil) {
		fmt.Fprintf(&b, "HTTP status: %d\n", seen.status)
	}
	if seen.Height > height {
		fmt.Fprintf(&b, "Scrolled: %d of %d pixels\n", seen.Scrolled, seen.Height-height)
	}
	if path, err := t.saveScreenshot(seen.screenshot); err != nil {
		fmt.Fprintf(&b, "The screenshot could not be saved: %v\n", err)
	} else {
		fmt.Fprintf(&b, "Screenshot: %s\n", path)
	}
	shown := min(len(seen.Fields), maxFields)
	for _, section := range []struct {
		title string
		list
	}{
		{"uncaught errors", seen.errors}, {"failed requests", seen.requests},
		{"dialogs", seen.dialogs}, {"console", seen.console},
		{"fields", list{entries: seen.Fields[:shown], more: len(seen.Fields) - shown}},
	} {
		if len(section.entries) > 0 {
			fmt.Fprintf(&b, "--%s--\n%s\n", section.title, strings.Join(section.entries, "\n"))
		}
		if section.more > 0 {
			fmt.Fprintf(&b, "[and %d more]\n", section.more)
		}
	}
	result.Text = b.String() + "--text--\n" + cmp.Or(strings.Trim(seen.Text+"\n"+seen.Shadow, "\n"), "[none]")
	return result
}

// saveScreenshot writes into the workspace, so that the file outlasts the session.
func (t *tool) saveScreenshot(png []byte) (path string, err error) {
	root, err := os.OpenRoot(cmp.Or(t.config.Dir, "."))
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := func(n int) string { return fmt.Sprintf("%s/%d.png", screenshotDir, n) }
	t.screenshots++
	root.Remove(name(t.screenshots - keptScreenshots))
	if err := errors.Join(
		root.MkdirAll(screenshotDir, 0o777),
		root.WriteFile(screenshotDir+"/.gitignore", []byte("*\n"), 0o666),
		root.WriteFile(name(t.screenshots), png, 0o666),
	); err != nil {
		return "", err
	}
	if path, err = filepath.Abs(filepath.Join(root.Name(), name(t.screenshots))); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
