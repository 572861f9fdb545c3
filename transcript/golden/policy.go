package golden

import (
	"slices"

	"github.com/tagrun/tagrun/transcript"
	"github.com/tagrun/tagrun/validator"
)

// tighten makes a case's config at least as strict as its caller's, and names what
// it had to leave out for that.
func tighten(c *transcript.Config, given transcript.Config) (loosening []string) {
	c.Policy.Deny, c.Hide = slices.Concat(c.Policy.Deny, given.Policy.Deny), slices.Concat(c.Hide, given.Hide)
	c.Sandbox, c.Isolate = c.Sandbox || given.Sandbox, c.Isolate || given.Isolate
	if given.Refuse == validator.Changes || c.Refuse == "" {
		c.Refuse = given.Refuse
	}
	if given.Policy.Deny != nil || given.Refuse != "" {
		// What does not parse is not checked against any prefix, or judged.
		c.Policy.Allow = slices.DeleteFunc(slices.Clone(c.Policy.Allow), func(rule validator.Rule) bool {
			loosens := (rule == validator.Denied || rule == validator.Unparsable) && !slices.Contains(given.Policy.Allow, rule)
			if loosens {
				loosening = append(loosening, "--allow-rule "+string(rule))
			}
			return loosens
		})
	}
	limit := func(flag string, own *[]string, most []string) {
		for _, value := range *own {
			if !slices.Contains(most, value) {
				loosening = append(loosening, flag+" "+value)
			}
		}
		*own = most
	}
	if given.Sandbox || given.Isolate {
		limit("--writable", &c.Writable, given.Writable)
	}
	if given.Isolate {
		limit("--allow-host", &c.AllowHosts, given.AllowHosts)
	}
	if given.Offered != nil {
		limit("--tools", &c.Offered, given.Offered)
	}
	return loosening
}
