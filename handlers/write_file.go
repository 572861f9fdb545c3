package handlers

import (
	"context"
	"fmt"

	"github.com/tagrun/tagrun/handlers/internal/report"
	"github.com/tagrun/tagrun/protocol"
)

func writeFile() Tool {
	return Tool{
		Name:     "write_file",
		Aliases:  []string{"write_to_file"},
		Doc:      "Creates or replaces a file, and the folders above it.",
		Params:   []Param{pathParam},
		Body:     "content",
		Verbatim: true,
		Example:  "<write_file path=\"notes.txt\"><![CDATA[first line\n]]></write_file>",
		Mutates:  true,
		Check:    checkWrite,
		Run: func(ctx context.Context, args Args) (result protocol.Result) {
			err := args.Files().Update(ctx, args.String("path"), func(old File) (string, error) {
				result.Text = report.Written{Name: old.Name, Bytes: len(args.Body)}.String()
				return args.Body, nil
			})
			return orFailure("write_file", result, err)
		},
	}
}

func checkWrite(args Args) error {
	if marker := args.Marker(args.Body); marker != "" {
		return fmt.Errorf("it holds %s, which stands for a secret that you were not shown; writing it would "+
			"destroy the real value. Change only the other lines, with replace_in_file", marker)
	}
	return checkPath(args)
}
