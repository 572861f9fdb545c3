package workspace

import (
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/tagrun/tagrun/handlers/internal/report"
)

// maxSorted is how many entries of a folder are read; a listing shows the first of them.
const maxSorted = 100_000

// List returns a folder's entries by name, with a slash after each folder. The
// error is syscall.ENOTDIR for a file.
func (w *Workspace) List(path string) (listing report.Listing, err error) {
	err = w.within(path, func(root *os.Root, name string) error {
		folder, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if err != nil {
			return err
		}
		defer folder.Close()
		entries, err := folder.ReadDir(maxSorted)
		if err != nil && err != io.EOF {
			return err
		}
		listing.Name, listing.Partial = name, len(entries) == maxSorted
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() {
				name += "/"
			}
			listing.Entries = append(listing.Entries, name)
		}
		slices.Sort(listing.Entries)
		return nil
	})
	return listing, err
}
