package shell

import "github.com/landlock-lsm/go-landlock/landlock"

var harmlessDevices = []string{
	"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts",
}

// apply restricts this process and all that it starts. Landlock's third
// version (Linux 6.2) is the first that also stops truncation.
func (c *confinement) apply() error {
	rules := []landlock.Rule{
		landlock.RODirs("/"),
		landlock.RWFiles(harmlessDevices...).IgnoreIfMissing(),
	}
	for _, dir := range c.writable {
		if dir != "" {
			rules = append(rules, landlock.RWDirs(dir).WithRefer())
		}
	}
	return landlock.V3.RestrictPaths(rules...)
}
