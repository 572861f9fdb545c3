package handlers

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/validator"
)

func TestAskingFromALevel(t *testing.T) {
	var asked []Question
	answer := Answer{Reason: "use the other folder"}
	f := open(t, Config{
		Ask: validator.Changes, Allow: []string{"mkdir -p"}, Policy: validator.Policy{Deny: []string{"mkdir -p no"}},
		Decide: func(_ context.Context, q Question) Answer {
			asked = append(asked, q)
			return answer
		},
	})
	f.expect(command("ls; mkdir -p a | cat"), protocol.OK)
	f.expect(command("mkdir -p no"), protocol.Refused, "denied")
	f.expect(command("mkdir -p b >log"), protocol.Refused, "use the other folder")
	f.expect(command("mkdir -p b; touch c"), protocol.Refused)
	answer = Answer{Allow: true, Always: true}
	f.expect(command("touch c"), protocol.OK)
	f.expect(command("touch d"), protocol.OK)
	f.expect(call("write_file", "one\n", "path=c"), protocol.OK)
	if len(asked) != 4 || asked[0].Prefixes != nil || !slices.Equal(asked[1].Prefixes, []string{"touch"}) ||
		asked[3].Effect != validator.Changes || !strings.HasSuffix(asked[3].Diff, "@@\n+one\n") {
		t.Errorf("asked %+v", asked)
	}
}

func TestReadOnlySession(t *testing.T) {
	f := open(t, Config{Refuse: validator.Changes, Allow: []string{"touch"}})
	f.expect(command("ls"), protocol.OK)
	f.expect(call("stop_command", "", "run_id=last"), protocol.OK)
	f.expect(command("touch a"), protocol.Refused, "read-only")
	f.expect(call("write_file", "x", "path=a"), protocol.Refused, "read-only")
}
