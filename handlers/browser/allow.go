package browser

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// An allowList holds the hosts that pages may use beside loopback.
type allowList []string

func (hosts allowList) allows(address string) bool {
	u, err := url.Parse(address)
	// A browser reads a backslash as a slash, and so finds another host than Go.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.User.String(), "%5C") {
		return false
	}
	name := strings.ToLower(u.Hostname())
	if ip, err := netip.ParseAddr(name); err == nil && ip.IsLoopback() || name == "localhost" ||
		strings.HasSuffix(name, ".localhost") {
		return true
	}
	return name != "" &&
		slices.ContainsFunc(hosts, func(host string) bool {
			return strings.EqualFold(host, name) || strings.EqualFold(host, u.Host)
		})
}

// resolverRules close the roads that request interception does not see, such
// as WebSockets and preconnects.
func (hosts allowList) resolverRules() string {
	rules := "MAP * ~NOTFOUND"
	// "127.*" would also match 127.example.com. A host that ends in a number is
	// an address to a browser, never a name.
	for last := range 256 {
		rules += fmt.Sprintf(", EXCLUDE 127.*.%d", last)
	}
	for _, host := range append([]string{"localhost", "*.localhost", "::1"}, hosts...) {
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		rules += ", EXCLUDE " + host
	}
	return rules
}

var bareHost = regexp.MustCompile(`^(localhost(/|$)|[\w.-]+:\d+(/|$)|\[)`)

// withScheme takes "localhost:3000" as people mean it.
func withScheme(address string) string {
	if address = strings.TrimSpace(address); bareHost.MatchString(address) {
		return "http://" + address
	}
	return address
}

func refusal(address string) string {
	return fmt.Sprintf("browser_action refused: %.200q is not an http or https page on loopback. "+
		"Use http://localhost:PORT/, or ask the user to allow the host with --browser-allow.", address)
}
