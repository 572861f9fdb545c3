package handlers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const maxRead = 32 << 10

func (r *Registry) readFile() Tool {
	return Tool{
		Name: "read_file",
		Doc:  fmt.Sprintf("Shows a text file, or some of its lines, up to %d KiB at a time.", maxRead>>10),
		Params: []Param{
			pathParam,
			{Name: "start_line", Type: Int, Doc: "the first line to show, counting from 1"},
			{Name: "end_line", Type: Int, Doc: "the last line to show"},
		},
		Example: `<read_file path="notes.txt" start_line="1" end_line="40"/>`,
		Check: func(args Args) error {
			if args.Has("start_line") && args.Int("start_line") == 0 {
				return errors.New("start_line counts from 1")
			}
			if args.Has("end_line") && args.Int("end_line") < max(args.Int("start_line"), 1) {
				return errors.New("end_line lies before start_line")
			}
			return r.checkPath(args)
		},
		Run: func(ctx context.Context, args Args) protocol.Result {
			return r.withFile("read_file", args, func(root *os.Root, name string) (string, error) {
				return r.showLines(ctx, root, name, max(args.Int("start_line"), 1), args.Int("end_line"))
			})
		},
	}
}

// fileSource lets a view mask a secret that a range of lines cuts through.
type fileSource struct{ *io.SectionReader }

func (f fileSource) Next(p []byte, offset int64) (int64, int) {
	n, _ := f.ReadAt(p, offset)
	return offset, n
}

// showLines takes 0 for last to mean the file's end.
func (r *Registry) showLines(ctx context.Context, root *os.Root, name string, first, last int) (string, error) {
	file, size, err := openRegular(root, name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if size == 0 {
		return "[" + name + " is empty]", nil
	}
	source := fileSource{io.NewSectionReader(file, 0, size)}
	lines := bufio.NewReaderSize(source, maxRead)
	var from int64
	for line := 1; line < first; line++ {
		length, err := skipLine(ctx, lines)
		if from += length; err != nil {
			return "", err
		} else if from == size {
			return "", fmt.Errorf("start_line=%d is past its last line, %d", first, line)
		}
	}
	to, shown := from, first-1
	for to < size && (last == 0 || shown < last) {
		length, err := skipLine(ctx, lines)
		if err != nil {
			return "", err
		}
		if to > from && to+length-from > maxRead {
			break
		}
		to, shown = to+length, shown+1
	}
	text := view.Of(source, r.secrets, false).Verbatim(from, to, maxRead)
	text = fmt.Sprintf("[%s, lines %d-%d]\n%s", name, first, shown, strings.TrimSuffix(text, "\n"))
	if to < size {
		text += fmt.Sprintf("\n[%d more bytes; go on with start_line=\"%d\"]", size-to, shown+1)
	}
	return text, nil
}

func skipLine(ctx context.Context, lines *bufio.Reader) (length int64, err error) {
	for ctx.Err() == nil {
		part, err := lines.ReadSlice('\n')
		length += int64(len(part))
		if err == nil || err == io.EOF && length > 0 {
			return length, nil
		} else if err != bufio.ErrBufferFull {
			return length, err
		}
	}
	return length, ctx.Err()
}
