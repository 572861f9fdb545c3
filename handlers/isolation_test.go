package handlers

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tagrun/tagrun/protocol"
)

// These tests aim only at files, sockets, processes and servers that they make.

func isolated(t *testing.T, config Config) fixture {
	t.Helper()
	needs(t, "bwrap")
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		t.Skipf("bubblewrap does not work here: %s", out)
	}
	config.Isolate = true
	return open(t, config)
}

func TestIsolatedFiles(t *testing.T) {
	home := t.TempDir()
	os.Mkdir(home+"/.ssh", 0o700)
	for _, name := range []string{".ssh/id", ".netrc", "diary", "notes"} {
		os.WriteFile(filepath.Join(home, name), []byte("content\n"), 0o600)
	}
	f := isolated(t, Config{Env: append(os.Environ(), "HOME="+home), Hide: []string{home + "/diary"}})
	f.expect(command("cat ~/notes; mkdir -p a/b; touch a/f $TMPDIR/t /dev/shm/t; mv a/f a/b; ln a/b/f g"), protocol.OK,
		`--\ncontent\z`)
	for _, script := range []string{"cat ~/.ssh/id", "cat ~/.netrc", "cat ~/diary", "touch ~/notes", "chmod 644 ~/notes", "mkdir ~/new"} {
		f.expect(command(script), protocol.Failed)
	}
	f.expect(call("wait_until", "", "file=/tmp/t"), protocol.OK)
}

func TestIsolatedGit(t *testing.T) {
	needs(t, "git")
	dir := t.TempDir()
	if err := exec.Command("git", "init", "-q", "--template=", dir).Run(); err != nil {
		t.Fatal(err)
	}
	f := isolated(t, Config{Dir: dir})
	f.expect(command("touch a; git add a; git -c user.name=t -c user.email=t@example.invalid commit -qm one"), protocol.OK)
	for _, script := range []string{"touch .git/hooks/pre-commit", "git config core.pager cat", "mv .git old", "mv .git/hooks .git/old"} {
		f.expect(command(script), protocol.Failed)
	}
	for _, path := range []string{".git/hooks/pre-commit", ".git/config", "a/../.git/config"} {
		f.expect(call("write_file", "x", "path="+path), protocol.Refused, "read-only")
	}
}

func TestIsolatedProcessesAndSockets(t *testing.T) {
	needs(t, "python3")
	outsider := exec.Command("sleep", "600")
	outsider.Start()
	defer outsider.Wait()
	defer outsider.Process.Kill()
	dir := t.TempDir()
	listener, err := net.Listen("unix", dir+"/s")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	f := isolated(t, Config{Dir: dir, KeepState: true})
	f.expect(command(fmt.Sprint("kill -0 ", outsider.Process.Pid)), protocol.Failed)
	const unix = `python3 -c 'import socket as s; a = s.socket(s.AF_UNIX); `
	f.expect(command(unix+`a.connect("s")'`), protocol.Failed)
	f.expect(command(unix+`a.bind("own"); a.listen(); s.socket(s.AF_UNIX).connect("own")'`), protocol.OK)
	f.expect(command(`python3 -c 'import multiprocessing as m; print(m.Pool(1).map(abs, [-42]))'; cd /tmp`),
		protocol.OK, `\[42\]`)
	f.expect(command(`read -p "$PWD? " a; setsid sleep 601 & echo up; wait`, "tty=true"), protocol.Running, waiting,
		`/tmp\? \z`)
	f.expect(typed("go", "until=up"), protocol.Running)
	f.expect(call("stop_command", "", "run_id=last"), protocol.OK)
	f.expect(command("grep -l '^sleep.601' /proc/*/cmdline"), protocol.Failed)
}

func TestIsolatedNetwork(t *testing.T) {
	needs(t, "curl")
	needs(t, "python3")
	greet := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "outside") })
	allowed, other := httptest.NewServer(greet), httptest.NewServer(greet)
	defer allowed.Close()
	defer other.Close()
	f := isolated(t, Config{AllowHosts: []string{allowed.Listener.Addr().String()}})
	for _, curl := range []string{"curl -fsS ", "curl -fsS --noproxy '' ", "curl -fsS --noproxy '' --proxytunnel "} {
		f.expect(command(curl+allowed.URL), protocol.OK, `outside\z`)
		f.expect(command(curl+other.URL), protocol.Failed, "--allow-host "+other.Listener.Addr().String())
	}
	f.expect(command("curl -fsS https://blocked.invalid/"), protocol.Failed, `--allow-host blocked.invalid:443`)
	f.expect(command("echo inside >page; python3 -m http.server 8123 --bind 127.0.0.1 & echo started"), protocol.OK)
	f.expect(call("wait_until", "", "port=8123"), protocol.OK)
	f.expect(command("curl -fsS localhost:8123/page"), protocol.OK, `inside\z`)
}
