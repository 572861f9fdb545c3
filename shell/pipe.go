package shell

import (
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
	fd     int // negative once closed
	stream *Stream
	total  int64
}

func newPipe(stream *Stream) (p *pipe, childEnd int, err error) {
	ends, err := pipeCloseOnExec()
	if err != nil {
		return nil, 0, err
	}
	syscall.SetNonblock(ends[0], true)
	return &pipe{fd: ends[0], stream: stream}, ends[1], nil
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
		p.stream.add(buffer[:n])
		if p.total < floodSize && p.total+int64(n) >= floodSize {
			widenPipe(p.fd, floodPipeSize)
		}
		if p.total += int64(n); n < readSize {
			return
		}
	}
}

func (p *pipe) close() {
	if p.fd >= 0 {
		syscall.Close(p.fd)
		p.fd = -1
		p.stream.releaseHeld()
	}
}
