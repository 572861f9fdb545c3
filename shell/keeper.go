package shell

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// startPatience bounds the wait for a keeper that someone has stopped.
const startPatience = 20 * time.Second

var errNotSent = errors.New("its keeper process is gone")

// A keeper is the host's handle on a keeper process. One run uses it at a time.
type keeper struct {
	process *os.Process
	link    *link
	env     []string // of the keeper itself, beside runtimeEnv
}

// startKeeper takes nil for no confinement.
func startKeeper(confined *confinement, env []string) (*keeper, error) {
	executable, err := selfExecutable()
	if err != nil {
		return nil, startError(err)
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, startError(err)
	}
	defer null.Close()
	ends, err := socketPairCloseOnExec()
	if err != nil {
		return nil, startError(err)
	}
	syscall.SetNonblock(ends[0], true)
	k, theirs := &keeper{link: newLink(ends[0]), env: env}, os.NewFile(uintptr(ends[1]), "host")
	k.process, err = os.StartProcess(executable, []string{keeperName}, &os.ProcAttr{
		Env:   append(runtimeEnv(), env...),
		Files: []*os.File{null, null, null, theirs},
		// In a session of its own, it outlives a signal to the host's group.
		Sys: &syscall.SysProcAttr{Setsid: true},
	})
	theirs.Close()
	if err != nil {
		k.link.file.Close()
		return nil, startError(err)
	}
	if confined != nil {
		if _, err := k.ask(message{kind: confineMessage, fields: confined.fields()}); err != nil {
			k.dismiss()
			return nil, fmt.Errorf("cannot set up the sandbox: %w", err)
		}
	}
	return k, nil
}

// suits reports whether a command may see all that the keeper's environment holds.
func (k *keeper) suits(commandEnv []string) bool {
	return !slices.ContainsFunc(k.env, func(entry string) bool { return !slices.Contains(commandEnv, entry) })
}

func (k *keeper) start(request startRequest, fds []int) (pid int, err error) {
	reply, err := k.ask(message{kind: startMessage, fields: request.fields(), fds: fds})
	if err != nil {
		return 0, startError(err)
	}
	return strconv.Atoi(reply.fields[0])
}

func (k *keeper) ask(request message) (message, error) {
	k.link.file.SetDeadline(time.Now().Add(startPatience))
	defer k.link.file.SetDeadline(time.Time{})
	if k.link.send(request) != nil {
		return message{}, errNotSent
	}
	reply, err := k.link.receive()
	switch {
	case errors.Is(err, syscall.ECONNRESET): // it died with the request unread
		return reply, errNotSent
	case err != nil:
		k.abort()
		return reply, fmt.Errorf("its keeper process does not answer: %w", err)
	case reply.kind == failedMessage:
		return reply, errors.New(reply.fields[0])
	}
	return reply, nil
}

func (k *keeper) abort() { k.process.Kill() }

// close lets the keeper finish what it is doing, and reaps it.
func (k *keeper) close() {
	k.link.file.Close()
	k.process.Wait()
}

// dismiss ends a keeper that has no command, without waiting for it to boot.
func (k *keeper) dismiss() {
	k.abort()
	k.close()
}
