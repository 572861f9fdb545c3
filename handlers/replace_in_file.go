package handlers

import (
	"context"

	"github.com/tagrun/tagrun/handlers/internal/edit"
	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/protocol"
)

func replaceInFile() Tool {
	return Tool{
		Name: "replace_in_file",
		Doc: "Changes parts of a file, one block after another. Each block's SEARCH text must occur exactly once; " +
			"otherwise the file stays as it is. A block is the line ------- SEARCH, the old lines, the line =======, " +
			"the new lines, and the line +++++++ REPLACE.",
		Params:   []Param{pathParam},
		Body:     "diff",
		Verbatim: true,
		Example: `<replace_in_file path="notes.txt"><![CDATA[` +
			"\n------- SEARCH\nold lines\n=======\nnew lines\n+++++++ REPLACE\n]]></replace_in_file>",
		Mutates: true,
		Check: func(args Args) error {
			if _, err := edit.Parse(args.Body); err != nil {
				return err
			}
			return checkWrite(args)
		},
		Run: func(ctx context.Context, args Args) (result protocol.Result) {
			blocks, _ := edit.Parse(args.Body) // Check has seen to it
			err := args.Files().Update(ctx, args.String("path"), func(old File) (string, error) {
				text, err := old.Text()
				if err != nil {
					return "", err
				}
				result.Text = report.Edited{Name: old.Name, Blocks: len(blocks)}.String()
				return edit.Apply(ctx, text, blocks)
			})
			return orFailure("replace_in_file", result, err)
		},
	}
}
