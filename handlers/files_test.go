package handlers

import (
	"context"
	"os"
	"testing"

	"github.com/tagrun/tagrun/protocol"
)

func TestUndoStepsBack(t *testing.T) {
	f := open(t, Config{})
	undo := call("undo_edit", "", "path=a")
	f.expect(call("write_file", "one\n", "path=a"), protocol.OK)
	f.expect(command("ln a b"), protocol.OK)
	f.expect(call("write_file", "two\n", "path=a", "append=true"), protocol.OK)
	f.expect(undo, protocol.OK)
	f.expect(command("cat b"), protocol.OK, `--\none\z`)
	f.expect(undo, protocol.OK, "Removed")
	f.expect(undo, protocol.Failed, "no write")
}

func TestUTF16IsEditedAsIt(t *testing.T) {
	f := open(t, Config{})
	os.WriteFile(f.path("a"), []byte("\xff\xfea\x00\r\x00\n\x00"), 0o600)
	f.expect(call("replace_in_file", "", "path=a", "old=a", "new=é\nb"), protocol.OK)
	if got, _ := os.ReadFile(f.path("a")); string(got) != "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00" {
		t.Errorf("%q", got)
	}
}

func TestOwnToolKeepsItsNameAgainstANewBuiltIn(t *testing.T) {
	own := func(context.Context, Args) protocol.Result { return protocol.Result{Text: "mine"} }
	f := open(t, Config{Tools: []Tool{{Name: "undo_edit", Run: own}, {Name: "type", Aliases: []string{"send_input"}, Run: own}}})
	f.expect(call("undo_edit", ""), protocol.OK, "mine")
	f.expect(call("send_input", ""), protocol.OK, "mine")
}
