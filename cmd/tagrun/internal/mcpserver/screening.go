package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/serve"
)

// wellFormed passes on the lines that are messages, and answers the others itself.
// The SDK would end the session at the first of them.
func wellFormed(ctx context.Context, input io.Reader, replies io.Writer) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { reader.Close() })
	go func() {
		writer.CloseWithError(serve.EachLine(input, func(line []byte) bool {
			if line = bytes.TrimSpace(line); len(line) == 0 {
				return true
			}
			var err error
			if code, why := faultOf(line); why != "" {
				_, err = fmt.Fprintf(replies, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code, why)
			} else {
				_, err = writer.Write(append(line, '\n'))
			}
			return err == nil
		}))
	}()
	return reader
}

func faultOf(line []byte) (code int, why string) {
	if len(line) > serve.MaxRequest {
		return jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than the limit of %d MiB", serve.MaxRequest>>20)
	}
	if !json.Valid(line) {
		return jsonrpc.CodeParseError, "the line is not JSON"
	}
	var batch []json.RawMessage
	if json.Unmarshal(line, &batch) != nil || len(batch) == 0 {
		batch = []json.RawMessage{line}
	}
	for _, message := range batch {
		if _, err := jsonrpc.DecodeMessage(message); err != nil {
			return jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message"
		}
	}
	return 0, ""
}

// A lockedWriter keeps our replies and the SDK's whole.
type lockedWriter struct {
	mu     sync.Mutex
	writer io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(p)
}

func (*lockedWriter) Close() error { return nil }
