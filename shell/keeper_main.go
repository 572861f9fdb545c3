package shell

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	// keeperName holds neither the host's name nor a command, so that a pkill
	// aimed at one of those misses it.
	keeperName = "[subreaper]"
	hostFD     = 3
)

// init turns the process into a keeper if it was started as one. That is how
// it works inside any program, with nothing for main to call.
func init() {
	if len(os.Args) > 0 && os.Args[0] == keeperName {
		keep()
		syscall.Exit(0)
	}
}

// keep runs the host's commands one at a time, until the host is gone.
func keep() {
	syscall.CloseOnExec(hostFD)
	closeInherited()
	host := newLink(hostFD)
	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	err := becomeSubreaper()
	var current *tree
	for err == nil {
		var request message
		if request, err = host.receive(); err != nil {
			current.kill()
			return
		}
		switch request.kind {
		case confineMessage:
			if err = confinementOf(request.fields).apply(); err == nil {
				host.send(message{kind: confineMessage})
			}
		case startMessage:
			current, err = startTree(request, host)
		case killMessage:
			if survivors := current.kill(); survivors != nil {
				host.send(message{kind: stuckMessage, fields: survivors})
				return
			}
		}
	}
	host.send(message{kind: failedMessage, fields: []string{err.Error()}})
}

// closeInherited closes what the host's own parent left open, through which a
// command could write past the sandbox. All that Go opens is close-on-exec.
func closeInherited() {
	open, _ := os.ReadDir(descriptorFolder)
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > hostFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			syscall.Close(fd)
		}
	}
}

// A tree is a shell and everything that descends from it.
type tree struct {
	shell int
	gone  chan struct{}
}

func startTree(m message, host *link) (*tree, error) {
	defer closeAll(m.fds)
	if m.lostFDs {
		return nil, syscall.EMFILE
	}
	request := startRequestOf(m.fields)
	files := []uintptr{0} // our own stdin is the null device
	for _, fd := range m.fds {
		syscall.CloseOnExec(fd)
		files = append(files, uintptr(fd))
	}
	// "--" keeps a script that starts with a dash from being read as options.
	pid, err := syscall.ForkExec(request.bash, []string{request.bash, "-c", "--", request.script}, &syscall.ProcAttr{
		Dir: request.dir, Env: request.env, Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true}, // no controlling terminal, and a group of its own
	})
	if err != nil {
		return nil, &os.PathError{Op: "running " + request.bash + " in", Path: request.dir, Err: err}
	}
	t := &tree{shell: pid, gone: make(chan struct{})}
	host.send(message{kind: startedMessage, fields: []string{strconv.Itoa(pid)}})
	go t.reap(host)
	return t, nil
}

func (t *tree) reap(host *link) {
	var shellStatus []string
	for options := 0; ; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, options, nil)
		switch {
		case pid == t.shell && shellStatus == nil:
			// Look once without waiting: usually nothing is left, and one report does.
			shellStatus, options = []string{strconv.Itoa(int(status))}, syscall.WNOHANG
		case pid == 0:
			host.send(message{kind: exitedMessage, fields: shellStatus})
			options = 0
		case err == syscall.ECHILD:
			awaitUnadopted(t.shell, func() { host.send(message{kind: exitedMessage, fields: shellStatus}) })
			close(t.gone)
			host.send(message{kind: endedMessage, fields: shellStatus})
			return
		}
	}
}
