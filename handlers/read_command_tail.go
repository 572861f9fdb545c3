package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tagrun/tagrun/handlers/internal/view"
	"github.com/tagrun/tagrun/protocol"
)

const (
	defaultPage, maxPage = 32 << 10, 64 << 10
	lastLinesSize        = 600
	noNewOutput          = "[no new output]"
)

func (r *Registry) readCommandTail() Tool {
	return Tool{
		Name: "read_command_tail",
		Doc:  "Shows a run's status and the output you have not seen. With offset it gives a page, such as a part that a preview omitted; with grep, the matching lines.",
		Params: []Param{
			{Name: "run_id", Doc: "default: the newest run"},
			{Name: "stream", Choices: streamNames[:], Doc: "default: stdout for a page, otherwise both"},
			{Name: "offset", Type: Int, Doc: "the byte of the stream to start at"},
			{Name: "max_bytes", Type: Int, Doc: fmt.Sprintf("default %d for a page, otherwise %d; at most %d", defaultPage, view.PreviewSize, maxPage)},
			{Name: "grep", Type: Pattern, Doc: "show only matching lines, each after its offset"},
		},
		Example: `<read_command_tail run_id="run_1"/>`,
		Check: func(args Args) error {
			if args.Has("max_bytes") && args.Int("max_bytes") == 0 {
				return errors.New("max_bytes is 0")
			}
			run, err := r.runs.find(args.String("run_id"))
			if err != nil {
				return err
			}
			stream := chosenStreams(args)[0]
			if size := run.streams()[stream].Size(); int64(args.Int("offset")) > size {
				return fmt.Errorf("offset=%d is past the end of %s, which has %d bytes %s", args.Int("offset"), streamNames[stream], size, run.statusLine(run.State()))
			}
			return nil
		},
		Run: r.readTail,
	}
}

func chosenStreams(args Args) []int {
	if args.Has("stream") || args.Has("offset") {
		return []int{max(slices.Index(streamNames[:], args.String("stream")), 0)}
	}
	return bothStreams
}

func (r *Registry) readTail(_ context.Context, args Args) protocol.Result {
	run, err := r.runs.find(args.String("run_id"))
	if err != nil {
		return failure("read_command_tail failed: %v", err)
	}
	p := run.report()
	limit := min(args.Int("max_bytes"), maxPage)
	if limit < args.Int("max_bytes") {
		p.add(fmt.Sprintf("[max_bytes was cut to %d, the maximum]", maxPage))
	}
	streams := chosenStreams(args)
	switch {
	case args.Has("grep"):
		p.addMatches(streams, args, cmp.Or(limit, view.PreviewSize))
	case args.Has("offset"):
		p.addPage(streams[0], int64(args.Int("offset")), cmp.Or(limit, defaultPage))
	default:
		p.addLatest(streams, cmp.Or(limit, view.PreviewSize))
	}
	return p.result(protocol.OK)
}

func (p *report) addLatest(streams []int, limit int) {
	if p.addNewOutput(streams, func(v *view.View, from int64) string { return v.Tail(from, limit) }) {
		return
	}
	p.add(noNewOutput)
	for _, i := range streams {
		if v := p.views[i]; v.Size > 0 {
			p.add(fmt.Sprintf("--%s %d bytes, the last lines--", streamNames[i], v.Size))
			p.add(v.Tail(0, min(limit, lastLinesSize)))
		}
	}
}

func (p *report) addPage(stream int, offset int64, limit int) {
	v := p.views[stream]
	start, next, text := v.Page(offset, limit)
	if start > offset {
		p.add(v.Omission(offset, start))
	}
	p.add(fmt.Sprintf("--%s offset=%d returned=%d next=%d more=%t--", streamNames[stream], start, next-start, next, next < v.Size))
	p.add(text)
	if next == v.Size {
		p.run.markSeen(stream, next)
	}
}

func (p *report) addMatches(streams []int, args Args, limit int) {
	found := false
	for _, i := range streams {
		v := p.views[i]
		lines, next := v.Grep(args.Regexp("grep"), int64(args.Int("offset")), limit)
		if lines != "" {
			found = true
			p.add(fmt.Sprintf("--%s, matching lines after their offsets--\n%s", streamNames[i], lines))
		}
		if next < v.Size {
			p.add(fmt.Sprintf(`[more lines match; go on with stream="%s" offset="%d"]`, streamNames[i], next))
		} else if from, to := v.Gap(); from < to {
			p.add(fmt.Sprintf("[%d bytes of %s at offset=%d are not kept, and were not searched]", to-from, streamNames[i], from))
		}
	}
	if !found {
		p.add("[no line matches]")
	}
}
