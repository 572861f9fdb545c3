package shell

import (
	"bytes"
	"os"
	"sync"
	"syscall"
)

const (
	defaultPipeSize = 64 << 10
	floodPipeSize   = 256 << 10
	maxPipeSize     = 1 << 20
)

// Buffers are taken only for a read, so a quiet run holds none.
var readBuffers = sync.Pool{New: func() any { return new([floodPipeSize]byte) }}

// A pipe feeds a stream. We own both ends, because the shell's exit says
// nothing about children that still write.
type pipe struct {
	file     *os.File
	conn     syscall.RawConn
	stream   *Stream
	widened  bool
	old, new []byte
	held     []byte // may be the start of old
}

func newPipe(stream *Stream, old, new string) (p *pipe, childEnd int, err error) {
	ends, err := pipeCloseOnExec()
	if err != nil {
		return nil, 0, err
	}
	syscall.SetNonblock(ends[0], true)
	p = &pipe{file: os.NewFile(uintptr(ends[0]), "output"), stream: stream, old: []byte(old), new: []byte(new)}
	p.conn, _ = p.file.SyscallConn() // fails only for a nil file
	return p, ends[1], nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}

// pump reads until the end of the output or until close.
func (p *pipe) pump() {
	p.conn.Read(func(fd uintptr) (finished bool) {
		for {
			if n, err := p.readOnce(int(fd)); n <= 0 && err != syscall.EINTR {
				return err != syscall.EAGAIN
			}
		}
	})
}

// drain captures what is in the pipe now, and ends even under a flood.
func (p *pipe) drain() {
	p.conn.Control(func(fd uintptr) {
		for total := 0; total <= maxPipeSize; {
			n, err := p.readOnce(int(fd))
			if n <= 0 && err != syscall.EINTR {
				break
			}
			total += max(n, 0)
		}
	})
	p.stream.intake.Lock()
	defer p.stream.intake.Unlock()
	p.stream.add(p.held)
	p.held = nil
}

func (p *pipe) close() {
	p.drain()
	p.stream.intake.Lock()
	p.stream.finished = true
	p.stream.intake.Unlock()
	p.file.Close()
}

func (p *pipe) readOnce(fd int) (int, error) {
	p.stream.intake.Lock()
	defer p.stream.intake.Unlock()
	if p.stream.finished {
		return 0, nil
	}
	buffer := readBuffers.Get().(*[floodPipeSize]byte)
	defer readBuffers.Put(buffer)
	n, err := syscall.Read(fd, buffer[:])
	if n > 0 {
		p.stream.add(p.replace(buffer[:n]))
	}
	if n == defaultPipeSize && !p.widened {
		p.widened = true
		widenPipe(fd, floodPipeSize)
	}
	return n, err
}

// replace applies Command.Old and New, also across reads.
func (p *pipe) replace(data []byte) []byte {
	if len(p.old) == 0 {
		return data
	}
	if len(p.held) > 0 {
		data = append(p.held, data...)
	}
	var out []byte
	for {
		before, after, found := bytes.Cut(data, p.old)
		if !found {
			break
		}
		out, data = append(append(out, before...), p.new...), after
	}
	keep := min(len(data), len(p.old)-1)
	for !bytes.HasSuffix(data, p.old[:keep]) {
		keep--
	}
	p.held = bytes.Clone(data[len(data)-keep:])
	if out == nil {
		return data[:len(data)-keep]
	}
	return append(out, data[:len(data)-keep]...)
}
