package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Update gives a file the content that change returns, and creates the folders
// above it. No other update of that file runs in between, and after an error
// the file is as it was.
func (w *Workspace) Update(ctx context.Context, path string, change func(old File) (string, error)) error {
	return w.within(path, func(root *os.Root, name string) error {
		unlock, err := locks.acquire(ctx, filepath.Join(w.dir, name))
		if err != nil {
			return err
		}
		defer unlock()
		return withFile(root, name, func(old File) error {
			content, err := change(old)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			return writeAtomically(root, name, content)
		})
	})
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
