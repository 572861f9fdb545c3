// Package mcpserver offers a registry's tools over the Model Context Protocol.
package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tagrun/tagrun/cmd/tagrun/internal/serve"
	"github.com/tagrun/tagrun/handlers"
	"github.com/tagrun/tagrun/protocol"
)

const (
	progressInterval = 500 * time.Millisecond
	maxMessage       = 64 << 20
)

// Serve answers a client until its input or the context ends.
func Serve(ctx context.Context, registry *handlers.Registry, version string, in io.Reader, out io.WriteCloser) error {
	// Calls in flight end with the client, which the SDK would wait for.
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	server := mcp.NewServer(&mcp.Implementation{Name: "tagrun", Version: version}, nil)
	var active atomic.Int64
	for _, tool := range registry.Tools() {
		server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Doc, InputSchema: schemaOf(tool)},
			func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				defer context.AfterFunc(calls, cancel)()
				call, err := callOf(tool, request.Params.Arguments)
				if err != nil {
					return contentOf(protocol.Result{Status: protocol.Invalid, Text: fmt.Sprintf("%s is invalid: %v", tool.Name, err)}), nil
				}
				active.Add(1)
				stop := reportProgress(ctx, request)
				result := registry.Dispatch(ctx, nil, call)
				stop()
				// Calls that overlap make one turn.
				if active.Add(-1) == 0 {
					registry.Emit(protocol.Event{Kind: protocol.TurnEndEvent})
				}
				return contentOf(result), nil
			})
	}
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(serve.OnEnd(in, cancel)), Writer: out, MaxLineLength: maxMessage})
	if calls.Err() != nil || errors.Is(err, io.EOF) {
		return ctx.Err()
	}
	return err
}

var jsonTypes = [...]string{handlers.Text: "string", handlers.Bool: "boolean", handlers.Int: "integer", handlers.Seconds: "number", handlers.Pattern: "string"}

type property struct {
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Enum        []string `json:"enum,omitempty"`
}

type schema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
}

func schemaOf(tool handlers.Tool) schema {
	s := schema{Type: "object", Properties: map[string]property{}}
	if tool.Body != "" {
		s.Properties[tool.Body], s.Required = property{Type: "string", Description: "the " + tool.Body + ", as plain text"}, []string{tool.Body}
	}
	for _, param := range tool.Params {
		s.Properties[param.Name] = property{jsonTypes[param.Type], param.Doc, param.Choices}
		if param.Required {
			s.Required = append(s.Required, param.Name)
		}
	}
	return s
}

func callOf(tool handlers.Tool, arguments json.RawMessage) (protocol.Call, error) {
	var values map[string]json.RawMessage
	if len(arguments) > 0 && json.Unmarshal(arguments, &values) != nil {
		return protocol.Call{}, errors.New("its arguments are not an object")
	}
	attrs, err := serve.Attrs(values)
	if raw := values[tool.Body]; tool.Body != "" && (raw == nil || string(raw) == "null") {
		err = fmt.Errorf("%s is missing", tool.Body)
	}
	body := attrs[tool.Body]
	delete(attrs, tool.Body)
	return protocol.Event{Tool: tool.Name, Attrs: attrs, Body: body}.Call(), err
}

func contentOf(result protocol.Result) *mcp.CallToolResult {
	content := []mcp.Content{&mcp.TextContent{Text: result.Text}}
	if result.Image != nil {
		content = append(content, &mcp.ImageContent{Data: result.Image, MIMEType: "image/png"})
	}
	return &mcp.CallToolResult{Content: content, IsError: result.Status != protocol.OK && result.Status != protocol.Running}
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
