package shell

import (
	"bytes"
	"sync"
	"syscall"
)

const (
	readSize = 64 << 10
	// A stream past floodSize gets a wider pipe, so that its writer rarely waits.
	floodSize     = 1 << 20
	floodPipeSize = 256 << 10
	maxPipeSize   = 1 << 20 // the most that a command can make it
)

// Buffers are taken only for a read, so a quiet run holds none.
var readBuffers = sync.Pool{New: func() any { return new([readSize]byte) }}

// A pipe feeds a stream. We own both ends, because the shell's exit says
// nothing about children that still write.
type pipe struct {
	fd       int // negative once closed
	stream   *Stream
	total    int64
	old, new []byte
	held     []byte // may be the start of old
}

func newPipe(stream *Stream, old, new string) (p *pipe, childEnd int, err error) {
	ends, err := pipeCloseOnExec()
	if err != nil {
		return nil, 0, err
	}
	syscall.SetNonblock(ends[0], true)
	return &pipe{fd: ends[0], stream: stream, old: []byte(old), new: []byte(new)}, ends[1], nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}

// read captures what is in the pipe now, and ends even under a flood.
func (p *pipe) read() {
	buffer := readBuffers.Get().(*[readSize]byte)
	defer readBuffers.Put(buffer)
	for limit := p.total + maxPipeSize; p.fd >= 0 && p.total < limit; {
		n, err := syscall.Read(p.fd, buffer[:])
		if err == syscall.EINTR {
			continue
		} else if err == syscall.EAGAIN {
			return
		} else if n <= 0 {
			p.close()
			return
		}
		p.stream.add(p.replace(buffer[:n]))
		if p.total < floodSize && p.total+int64(n) >= floodSize {
			widenPipe(p.fd, floodPipeSize)
		}
		if p.total += int64(n); n < readSize {
			return
		}
	}
}

func (p *pipe) releaseHeld() {
	p.stream.add(p.held)
	p.held = nil
}

func (p *pipe) close() {
	if p.fd >= 0 {
		syscall.Close(p.fd)
		p.fd = -1
		p.releaseHeld()
	}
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
