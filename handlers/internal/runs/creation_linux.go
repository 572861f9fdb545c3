package runs

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// inotify misses a link's target and other machines' writes to a shared disk.
const creationBackstop = 500 * time.Millisecond

// awaitCreation returns when it is worth looking for the path again.
func awaitCreation(ctx context.Context, path string) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		pause(ctx, creationBackstop)
		return
	}
	events := os.NewFile(uintptr(fd), "inotify")
	defer events.Close()
	missing := path
	for missing != "/" && !exists(filepath.Dir(missing)) {
		missing = filepath.Dir(missing)
	}
	unix.InotifyAddWatch(fd, filepath.Dir(missing), unix.IN_CREATE|unix.IN_MOVED_TO)
	if exists(missing) {
		return // it came before the watch did
	}
	events.SetDeadline(time.Now().Add(creationBackstop))
	defer context.AfterFunc(ctx, func() { events.SetDeadline(time.Now()) })()
	events.Read(make([]byte, unix.SizeofInotifyEvent+unix.NAME_MAX+1))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
