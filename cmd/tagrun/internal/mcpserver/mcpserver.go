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
	maxMessage       = 64 << 20
)

// Serve answers a client until its input or the context ends.
func Serve(ctx context.Context, session *transcript.Session, version string, in io.Reader, out io.WriteCloser) error {
	// Calls in flight end with the client, which the SDK would wait for.
	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	server := mcp.NewServer(&mcp.Implementation{Name: "tagrun", Version: version}, nil)
	for _, tool := range session.Tools() {
		server.AddTool(declarationOf(tool), func(asked context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			// A child of the session's context ends at once with it, as it must when
			// the call cannot be recorded. AfterFunc would leave a moment to run in.
			ctx, cancel := context.WithCancel(calls)
			defer cancel()
			defer context.AfterFunc(asked, cancel)()
			defer reportProgress(asked, request)()
			arguments := append(json.RawMessage{}, request.Params.Arguments...)
			return contentOf(session.Call(ctx, protocol.Call{Tool: tool.Name, Arguments: arguments})), nil
		})
	}
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(serve.OnEnd(in, cancel)), Writer: out, MaxLineLength: maxMessage})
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
		Name: tool.Name, Description: tool.Doc, InputSchema: schemaOf(tool),
		Annotations: &mcp.ToolAnnotations{
			Title:           strings.ReplaceAll(tool.Name, "_", " "),
			ReadOnlyHint:    tool.ReadOnly,
			DestructiveHint: new(!tool.ReadOnly),
			IdempotentHint:  tool.ReadOnly || stopsRun,
			OpenWorldHint:   new(!tool.ReadOnly && !stopsRun && !takesPath),
		},
	}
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
		s.Properties[tool.Body] = property{Type: "string", Description: "the " + tool.Body + ", as plain text"}
	}
	if tool.Body != "" && !tool.BodyOptional {
		s.Required = append(s.Required, tool.Body)
	}
	for _, param := range tool.Params {
		s.Properties[param.Name] = property{jsonTypes[param.Type], param.Doc, param.Choices}
		if param.Required {
			s.Required = append(s.Required, param.Name)
		}
	}
	return s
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
