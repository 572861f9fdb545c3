package transcript

import (
	"cmp"
	"context"
	"io"
)

// readAhead bounds how far reading gets ahead of the calls: further than any
// reply is long, yet an endless input takes constant memory.
const readAhead = 8 << 20

// playedText is more of a turn's results than any model can be sent.
const playedText = 4 << 20

// Play runs a transcript: turns that blocks of results separate. The results go
// to Config.OnEvent. If the context ends while a read blocks, Play returns and
// leaves that read behind.
func (s *Session) Play(ctx context.Context, transcript io.Reader) error {
	return s.begin(ctx, false, cmp.Or(s.maxText, playedText)).consume(transcript)
}

// PlayTurn is Play for one live turn.
func (s *Session) PlayTurn(ctx context.Context, reply io.Reader) error {
	return s.begin(ctx, true, cmp.Or(s.maxText, playedText)).consume(reply)
}

func (t *Turn) consume(input io.Reader) (err error) {
	read := make(chan error, 1)
	go func() {
		_, err := io.Copy(pacedTurn{t}, input)
		read <- err
	}()
	select {
	case err = <-read:
	case <-t.ctx.Done():
	}
	t.endInput(err != nil)
	if _, canceled := t.End(); canceled != nil {
		return canceled
	}
	return err
}

type pacedTurn struct{ *Turn }

func (t pacedTurn) Write(p []byte) (int, error) {
	t.queue.awaitLighter(readAhead)
	return t.Turn.Write(p)
}
