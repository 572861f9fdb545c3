// Package mcpserver offers a session's tools over the Model Context Protocol.
package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/serve"
	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
	"github.com/tagrun/tagrun/transcript"
)

const (
	progressInterval = 500 * time.Millisecond
)

// Serve answers a client until its input or the context ends.
func Serve(ctx context.Context, session *transcript.Session, version string, in io.Reader, out io.Writer) error {
	// Calls in flight end with the client, which the SDK would wait for.
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	server := mcp.NewServer(&mcp.Implementation{Name: "tagrun", Version: version}, nil)
	for _, tool := range session.Tools() {
		handle := func(asked context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			// A child of the session's context ends at once with it, as it must when
			// the call cannot be recorded. AfterFunc would leave a moment to run in.
			ctx, cancel := context.WithCancel(calls)
			defer cancel()
			defer context.AfterFunc(asked, cancel)()
			defer reportProgress(asked, request)()
			arguments := append(json.RawMessage{}, request.Params.Arguments...)
			return contentOf(session.Call(ctx, protocol.Call{Tool: tool.Name, Arguments: arguments})), nil
		}
		server.AddTool(declarationOf(tool), handle)
	}
	replies := &lockedWriter{writer: out}
	requests := io.NopCloser(serve.OnEnd(wellFormed(calls, in, replies), cancel))
	err := server.Run(ctx, &mcp.IOTransport{Reader: requests, Writer: replies, MaxLineLength: 2 * serve.MaxRequest})
	if calls.Err() != nil || errors.Is(err, io.EOF) {
		return ctx.Err()
	}
	return err
}

// declarationOf gives every hint, since clients assume the worst of a missing one.
func declarationOf(tool handlers.Tool) *mcp.Tool {
	takesPath := slices.ContainsFunc(tool.Params, func(param handlers.Param) bool { return param.Name == "path" })
	stopsRun := tool.Name == "stop_command"
	return &mcp.Tool{
		Name: tool.Name, Description: tool.Doc, InputSchema: tool.Declaration().Parameters,
		Annotations: &mcp.ToolAnnotations{
			Title:           strings.ReplaceAll(tool.Name, "_", " "),
			ReadOnlyHint:    tool.ReadOnly,
			DestructiveHint: new(!tool.ReadOnly),
			IdempotentHint:  tool.ReadOnly || stopsRun,
			OpenWorldHint:   new(!tool.ReadOnly && !stopsRun && !takesPath),
		},
	}
}

func contentOf(result protocol.Result) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	if result.Image != nil {
		content = append(content, &mcp.ImageContent{Data: result.Image, MIMEType: "image/png"})
	}
	return &mcp.CallToolResult{
		Content: content,
		IsError: result.Status != protocol.OK && result.Status != protocol.Running,
	}
}

// reportProgress counts seconds, which keeps a client's timeout from firing.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		started := time.Now()
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-ticks:
			case <-stopping:
				return
			}
			seconds := time.Since(started).Seconds()
			request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: seconds, Message: fmt.Sprintf("%s: %.1fs", request.Params.Name, seconds),
			})
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
