package shell

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tagrun/tagrun/shell/internal/proxy"
)

// A warden is the host's handle on the first process inside an isolation. It starts
// keepers there and hands out sockets. Its pids are not the host's, which must
// never signal them. When it ends, the kernel kills all that is left inside.
type warden struct {
	bwrap    *exec.Cmd
	env      []string // what commands need on top of their own
	outerEnv []string
	root     int // a descriptor of "/" as it is inside
	proxy    *proxy.Proxy

	asking sync.Mutex
	link   *link
}

func startWarden(isolation Isolation, env []string) (w *warden, err error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("that needs bubblewrap, which only Linux has")
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on PATH; install bubblewrap, as with apt install bubblewrap")
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Overlays need bubblewrap 0.11, and a file system that can lie under one.
	for _, overlays := range []bool{true, false} {
		if w, err = launchWarden(bwrap, isolation.layout(executable, env, overlays), env); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w. bubblewrap needs user namespaces: allow them with the sysctls "+
			"user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or in the container's profile", err)
	}
	w.proxy = proxy.New(isolation.Hosts, w.dial)
	proxyEnv, err := w.proxy.Start(w.listen)
	if w.env = append(w.env, proxyEnv...); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func launchWarden(bwrap string, l layout, env []string) (*warden, error) {
	ours, theirs, err := newLinkPair()
	if err != nil {
		return nil, err
	}
	var complaint strings.Builder
	w := &warden{bwrap: exec.Command(bwrap, l.args...), env: l.env, outerEnv: env, link: ours}
	w.bwrap.Env, w.bwrap.Stderr = append(runtimeEnv(), sharedEnv(env)...), &complaint
	w.bwrap.ExtraFiles, w.bwrap.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	err = w.bwrap.Start()
	theirs.Close()
	if err != nil {
		ours.file.Close()
		return nil, err
	}
	if w.root, err = w.descriptor(message{kind: confineMessage}); err != nil {
		ours.file.Close()
		w.bwrap.Wait()
		return nil, errors.New(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	return w, nil
}

// adapt gives a command the variables for inside, but for those that it has set itself.
func (w *warden) adapt(env []string) []string {
	var added []string
	for _, entry := range w.env {
		name, _, _ := strings.Cut(entry, "=")
		outer, _ := getenv(w.outerEnv, name)
		if own, _ := getenv(env, name); own == outer || own == "" {
			added = append(added, entry)
		}
	}
	return slices.Concat(env, added)
}

func (w *warden) ask(request message) (message, error) {
	w.asking.Lock()
	defer w.asking.Unlock()
	return w.link.ask(request)
}

func (w *warden) descriptor(request message) (int, error) {
	reply, err := w.ask(request)
	if err == nil && len(reply.fds) != 1 {
		closeAll(reply.fds)
		err = syscall.EMFILE
	}
	if err != nil {
		return 0, err
	}
	return reply.fds[0], nil
}

// socketFrom takes a socket that belongs to the network inside.
func socketFrom[Socket any](
	w *warden, request message, adopt func(*os.File) (Socket, error),
) (socket Socket, err error) {
	fd, err := w.descriptor(request)
	if err != nil {
		return socket, err
	}
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return adopt(file)
}

func (w *warden) dial(port string) (net.Conn, error) {
	return socketFrom(w, message{kind: dialMessage, fields: []string{port}}, net.FileConn)
}

func (w *warden) listen(address string) (net.Listener, error) {
	return socketFrom(w, message{kind: listenMessage, fields: []string{address}}, net.FileListener)
}

func (w *warden) startKeeper() (*keeper, error) {
	ours, theirs, err := newLinkPair()
	if err != nil {
		return nil, startError(err)
	}
	defer theirs.Close()
	reply, err := w.ask(message{kind: startMessage, fds: []int{int(theirs.Fd())}})
	if err != nil {
		ours.file.Close()
		return nil, startError(err)
	}
	return &keeper{link: ours, process: inmate{w, reply.fields[0]}}, nil
}

func (w *warden) close() {
	w.proxy.Close()
	w.link.file.Close()
	// A warden that was stopped would not notice.
	backstop := time.AfterFunc(killPatience, func() { w.bwrap.Process.Kill() })
	w.bwrap.WaitDelay = time.Second
	w.bwrap.Wait()
	backstop.Stop()
	syscall.Close(w.root)
}

// An inmate is a keeper's process inside an isolation.
type inmate struct {
	warden *warden
	pid    string
}

func (i inmate) kill() { i.warden.ask(message{kind: killMessage, fields: []string{i.pid}}) }

// reap has nothing to do: the warden does it.
func (inmate) reap() {}

func (i inmate) killAbandoned(group int) (survivors []string) {
	reply, _ := i.warden.ask(message{kind: stuckMessage, fields: []string{strconv.Itoa(group)}})
	if len(reply.fields) == 0 || reply.fields[0] == "" {
		return nil
	}
	return reply.fields
}
