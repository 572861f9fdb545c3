package handlers

import (
	"context"
	"fmt"
	"os"

	"github.com/tagrun/tagrun/protocol"
)

func (r *Registry) writeFile() Tool {
	return Tool{
		Name:     "write_file",
		Aliases:  []string{"write_to_file"},
		Doc:      "Creates or replaces a file, and the folders above it. The content is written exactly, less one leading line break.",
		Params:   []Param{pathParam},
		Body:     "content",
		Verbatim: true,
		Example:  "<write_file path=\"notes.txt\"><![CDATA[first line\n]]></write_file>",
		Mutates:  true,
		Check:    r.checkWrite,
		Run: func(_ context.Context, args Args) protocol.Result {
			return r.withFile("write_file", args, func(root *os.Root, name string) (string, error) {
				return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Body), name), writeAtomically(root, name, args.Body)
			})
		},
	}
}
