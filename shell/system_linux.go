package shell

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	adoptsOrphans    = true
	descriptorFolder = "/proc/self/fd"
)

// selfExecutable works even after the file was replaced or deleted.
func selfExecutable() (string, error) { return "/proc/self/exe", nil }

func becomeSubreaper() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// awaitUnadopted has nothing to wait for: every orphan becomes our child.
func awaitUnadopted(int, func()) {}

func pipeCloseOnExec() (ends [2]int, err error) {
	err = syscall.Pipe2(ends[:], syscall.O_CLOEXEC)
	return ends, err
}

func socketPairCloseOnExec() ([2]int, error) {
	return syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
}

// widenPipe just fails past the user's quota.
func widenPipe(fd, size int) { unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) }

func listProcesses() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := describeProcess(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// describeProcess reads "pid (name) state parent group …", as in proc_pid_stat(5).
func describeProcess(pid int) (process, bool) {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	stat := string(data)
	nameEnd := strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[nameEnd+1:])
	const startTime = 19
	if len(fields) <= startTime {
		return process{}, false
	}
	p := process{pid: pid, name: stat[strings.IndexByte(stat, '(')+1 : nameEnd], zombie: fields[0] == "Z"}
	p.parent, _ = strconv.Atoi(fields[1])
	p.group, _ = strconv.Atoi(fields[2])
	p.born, _ = strconv.ParseUint(fields[startTime], 10, 64)
	return p, true
}
