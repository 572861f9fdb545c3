package handlers

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const maxLinks = 40

var pathParam = Param{Name: "path", Required: true, Doc: "relative to the workspace, and inside it"}

// locate returns the file that a path leads to, relative to the workspace.
// Resolving links here lets a write go through one and not replace it; os.Root
// then makes sure that nothing was swapped in between.
func (r *Registry) locate(args Args) (string, error) {
	path := strings.TrimSpace(args.String("path"))
	if len(path) > maxValue || strings.HasSuffix(path, "/") {
		return "", fmt.Errorf("path=%.200q is not the name of a file", path)
	}
	name, err := filepath.Rel(r.config.Dir, followLinks(r.config.absolute(path), maxLinks))
	if err != nil || !filepath.IsLocal(name) {
		return "", refusal(fmt.Sprintf("%.200q leads outside the workspace. Use a path inside it.", path))
	}
	return name, nil
}

// followLinks is filepath.EvalSymlinks for a path whose end may not exist.
func followLinks(path string, links int) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	dir := followLinks(filepath.Dir(path), links)
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || links == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return followLinks(target, links/2)
}

func (r *Registry) checkPath(args Args) error {
	_, err := r.locate(args)
	return err
}

func (r *Registry) checkWrite(args Args) error {
	if marker := view.Marker(args.Body); marker != "" && !r.config.NoRedact {
		return fmt.Errorf("it holds %s, which stands for a secret that you were not shown; writing it would destroy the real value. Change only the other lines, with replace_in_file", marker)
	}
	return r.checkPath(args)
}

// withFile runs a file tool's work and turns its error into a result.
func (r *Registry) withFile(tool string, args Args, work func(root *os.Root, name string) (string, error)) protocol.Result {
	text, err := func() (string, error) {
		name, err := r.locate(args)
		if err != nil {
			return "", err
		}
		root, err := os.OpenRoot(r.config.Dir)
		if err != nil {
			return "", err
		}
		defer root.Close()
		return work(root, name)
	}()
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno // without the system call, and the name of a temporary file
	}
	if err != nil {
		return failure("%s failed: %.200s: %v", tool, args.String("path"), err)
	}
	return protocol.Result{Text: text}
}

var errNotRegular = errors.New("it is not a regular file")

// openRegular does not block on a named pipe.
func openRegular(root *os.Root, name string) (*os.File, int64, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errNotRegular
	}
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// writeAtomically leaves either the old file or the new one, never a part.
func writeAtomically(root *os.Root, name, content string) error {
	old, err := root.Lstat(name)
	if err == nil && !old.Mode().IsRegular() {
		return errNotRegular
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(name), ".tagrun-"+rand.Text())
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		owner := old.Sys().(*syscall.Stat_t)
		file.Chown(int(owner.Uid), int(owner.Gid)) // only root may, and only root needs to
		err = file.Chmod(old.Mode())
	}
	if err == nil {
		_, err = file.WriteString(content)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		root.Remove(temporary)
	}
	return err
}
