package golden

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"

	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
)

var errOtherBytes = errors.New("its text is not the same")

// A comparison checks each result against the golden as it comes, since only
// then is all of its run's output at hand.
type comparison struct {
	options Options
	session *transcript.Session
	blocks  [][]protocol.Result // the golden's, less those that are done
	printed strings.Builder     // what tagrun run would have

	turn, call int // where the transcript is, counted from 1
	place      string
	difference error // the first one, which is at place
}

func newComparison(options Options, golden string) *comparison {
	c := &comparison{options: options, turn: 1}
	var err error
	if c.blocks, err = readBlocks(golden); err != nil {
		c.note("the output", fmt.Errorf("the golden is not a list of results: %w", err))
	}
	return c
}

func (c *comparison) note(place string, difference error) {
	if c.difference == nil && difference != nil {
		c.place, c.difference = place, difference
	}
}

func (c *comparison) observe(e protocol.Event) {
	switch e.Kind {
	case protocol.ResultEvent:
		if c.call++; c.call == 1 {
			c.printed.WriteString(protocol.BlockStart)
		}
		now := protocol.Result{Tool: e.Tool, Status: e.Status, RunID: e.RunID, Text: c.options.scrub(e.Text)}
		c.printed.WriteString(now.XML())
		place := fmt.Sprintf("turn %d, call %d (%s)", c.turn, c.call, e.Tool)
		if len(c.blocks) == 0 || len(c.blocks[0]) < c.call {
			c.note(place, errors.New("it has no result there"))
		} else if c.difference == nil {
			c.note(place, c.options.compare(c.session, c.blocks[0][c.call-1], now))
		}
	case protocol.TurnEndEvent:
		if c.call > 0 {
			c.printed.WriteString(protocol.BlockEnd)
			c.endBlock()
		}
		c.turn, c.call = c.turn+1, 0
	}
}

func (c *comparison) endBlock() {
	if len(c.blocks) == 0 {
		return
	}
	if len(c.blocks[0]) > c.call {
		c.note(fmt.Sprintf("what follows turn %d, call %d", c.turn, c.call), errors.New("a result is missing"))
	}
	c.blocks = c.blocks[1:]
}

// verdict is for output whose bytes are not the golden's.
func (c *comparison) verdict() (place string, difference error) {
	if len(c.blocks) > 0 {
		c.note("the end", errors.New("a turn's results are missing"))
	}
	if c.options.Exact {
		c.note("the output", errOtherBytes)
	}
	return c.place, c.difference
}

// compare takes results that have been scrubbed.
func (o Options) compare(session *transcript.Session, then, now protocol.Result) error {
	if then.XML() == now.XML() && (then.ExitCode == nil || now.ExitCode != nil && *then.ExitCode == *now.ExitCode) {
		return nil
	}
	err := session.Confirm(then, now, o.replaceScrubbed)
	if err == nil && o.Exact {
		return errOtherBytes
	}
	return err
}

// readBlocks reads what tagrun run printed.
func readBlocks(golden string) ([][]protocol.Result, error) {
	var document struct {
		Blocks []struct {
			Results []struct {
				Tool   string          `xml:"tool,attr"`
				Status protocol.Status `xml:"status,attr"`
				RunID  string          `xml:"run_id,attr"`
				Text   string          `xml:",chardata"`
			} `xml:"tool_result"`
			Stray string `xml:",chardata"`
		} `xml:"tool_results"`
		Stray string `xml:",chardata"`
	}
	if err := xml.Unmarshal([]byte("<golden>"+golden+"</golden>"), &document); err != nil {
		return nil, err
	}
	blocks, stray := make([][]protocol.Result, len(document.Blocks)), document.Stray
	for i, block := range document.Blocks {
		stray += block.Stray
		for _, r := range block.Results {
			text := strings.TrimPrefix(r.Text, "\n")
			blocks[i] = append(blocks[i], protocol.Result{Tool: r.Tool, Status: r.Status, RunID: r.RunID, Text: text})
		}
	}
	if stray = strings.TrimSpace(stray); stray != "" {
		return nil, fmt.Errorf("%.60q stands outside them", stray)
	}
	return blocks, nil
}
