package shell

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// wardenPath is where this executable is mounted, read-only, inside an isolation.
const wardenPath = "/dev/.warden"

// maxTempFolders is how many folders of the real /tmp stay readable inside.
const maxTempFolders = 128

// A layout is the arguments for bwrap, and the variables that go with them.
type layout struct{ args, env []string }

func (l *layout) add(args ...string) { l.args = append(l.args, args...) }

// layout mounts from the general to the particular, since a later mount covers an earlier one.
func (i Isolation) layout(executable string, env []string, overlays bool) (l layout) {
	l.add("--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1", "--chdir", "/")
	l.add("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--tmpfs", "/tmp")
	l.add("--ro-bind", executable, wardenPath)
	l.env = []string{"TMPDIR=/tmp"}
	home, _ := getenv(env, "HOME")
	for _, folder := range tempFolders(append([]string{home}, i.Writable...)) {
		l.add("--ro-bind-try", folder, folder)
	}
	l.addCaches(env, overlays)
	for _, folder := range i.Writable {
		l.add("--bind", folder, folder)
	}
	for _, path := range i.ReadOnly {
		// A folder that is a mount point cannot be moved aside for another.
		if parent := filepath.Dir(path); !slices.Contains(l.args, parent) {
			l.add("--bind-try", parent, parent)
		}
		l.add("--ro-bind-try", path, path)
	}
	hidden := i.Hidden
	if !confinesSockets() {
		hidden = slices.Concat(hidden, listeningSockets())
	}
	var covered []string
	for _, path := range slices.Sorted(slices.Values(hidden)) {
		isAbove := func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }
		if info, err := os.Stat(path); err != nil || slices.ContainsFunc(covered, isAbove) {
			continue
		} else if info.IsDir() {
			l.add("--perms", "0", "--tmpfs", path, "--remount-ro", path)
		} else {
			l.add("--ro-bind", os.DevNull, path)
		}
		covered = append(covered, path)
	}
	l.add("--remount-ro", "/dev", "--", wardenPath, wardenName)
	return l
}

// tempFolders returns the newest folders in /tmp, and those that hold the given paths.
func tempFolders(needed []string) (folders []string) {
	entries, _ := os.ReadDir("/tmp")
	changed := map[string]time.Time{}
	for _, entry := range entries {
		folder := "/tmp/" + entry.Name()
		if info, err := entry.Info(); err == nil && info.IsDir() && info.Mode()&0o100 != 0 {
			folders, changed[folder] = append(folders, folder), info.ModTime()
		}
		if slices.ContainsFunc(needed, func(path string) bool { return strings.HasPrefix(path+"/", folder+"/") }) {
			changed[folder] = time.Now().Add(time.Hour)
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return changed[b].Compare(changed[a]) })
	return folders[:min(len(folders), maxTempFolders)]
}

// caches are where common tools have to write. One without a usual place lies
// in another, unless its variable is set.
var caches = []struct {
	variable, underHome string
	usefulReadOnly      bool
}{
	{variable: "XDG_CACHE_HOME", underHome: ".cache"},
	{variable: "npm_config_cache", underHome: ".npm"},
	{variable: "GOMODCACHE", underHome: "go/pkg/mod", usefulReadOnly: true},
	{variable: "CARGO_HOME", underHome: ".cargo", usefulReadOnly: true},
	{variable: "GOCACHE"}, {variable: "PIP_CACHE_DIR"}, {variable: "UV_CACHE_DIR"}, {variable: "YARN_CACHE_FOLDER"},
}

// addCaches lays a private layer over each cache, or else gives the tool an empty one.
func (l *layout) addCaches(env []string, overlays bool) {
	home, _ := getenv(env, "HOME")
	for _, cache := range caches {
		folder, _ := getenv(env, cache.variable)
		if shouted, isSet := getenv(env, strings.ToUpper(cache.variable)); isSet && folder == "" {
			folder, cache.variable = shouted, strings.ToUpper(cache.variable)
		}
		if goPath, _ := getenv(env, "GOPATH"); folder == "" && goPath != "" && cache.variable == "GOMODCACHE" {
			folder = filepath.SplitList(goPath)[0] + "/pkg/mod"
		}
		if folder == "" && cache.underHome == "" {
			continue
		}
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, filepath.Join(home, cache.underHome)))
		switch exists := err == nil && filepath.IsAbs(folder); {
		case exists && overlays:
			l.add("--overlay-src", folder, "--tmp-overlay", folder)
		case !exists || !cache.usefulReadOnly:
			l.env = append(l.env, cache.variable+"=/tmp/.cache/"+strings.ToLower(cache.variable))
		}
	}
}

// listeningSockets returns the paths in proc_net(5)'s table of Unix sockets.
func listeningSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, named := strings.Cut(strings.TrimSpace(line), " /"); named {
			if real, err := filepath.EvalSymlinks("/" + path); err == nil && !strings.HasPrefix(real, "/dev/") {
				paths = append(paths, real)
			}
		}
	}
	return paths
}
