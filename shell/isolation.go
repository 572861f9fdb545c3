package shell

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"time"
)

// An Isolation is a bubblewrap sandbox that all commands of a [Shell] share. They
// can change only Writable and a private /tmp, see no other process, and reach no
// outside socket and no network but Hosts. Paths are absolute and free of links.
type Isolation struct {
	Writable []string
	ReadOnly []string // inside Writable
	Hidden   []string // cannot be read
	Hosts    []string // HOST or HOST:PORT, reached through a proxy
}

// Isolated reports whether the Shell's commands are.
func (s *Shell) Isolated() bool { return s.warden != nil }

// Sibling returns a new Shell for helper programs that have to reach what this
// one's commands serve. It shares their isolation, and has no sandbox.
func (s *Shell) Sibling() *Shell {
	sibling, _ := New(Config{}) // fails only with confinement
	sibling.warden, sibling.guest = s.warden, true
	return sibling
}

// Stat describes the file that commands find at an absolute path.
func (s *Shell) Stat(path string) (fs.FileInfo, error) {
	if s.warden != nil {
		path = fmt.Sprintf("/proc/self/fd/%d%s", s.warden.root, path)
	}
	return os.Stat(path)
}

// dialTimeout is for loopback, where only a full backlog takes time.
const dialTimeout = 250 * time.Millisecond

// Accepts reports whether a port on the commands' loopback takes a connection.
func (s *Shell) Accepts(port int) bool {
	dial := dialLoopback
	if s.warden != nil {
		dial = s.warden.dial
	}
	conn, err := dial(strconv.Itoa(port))
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func dialLoopback(port string) (conn net.Conn, err error) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err = net.DialTimeout("tcp", net.JoinHostPort(host, port), dialTimeout); err == nil {
			break
		}
	}
	return conn, err
}

// Blocked returns each HOST:PORT that was refused to an isolated command since it was last called.
func (s *Shell) Blocked() []string {
	if s.warden == nil {
		return nil
	}
	return s.warden.proxy.TakeBlocked()
}
