// Package provider is a model behind an OpenAI-compatible endpoint.
package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/tagrun/tagrun/transcript"
)

// A Model is an endpoint and the name of a model on it.
type Model struct {
	BaseURL, Name, Key string
	Warn               func(string) // is told of each retry
}

// Stream implements transcript.Model.
func (m Model) Stream(ctx context.Context, history []transcript.Message, w io.Writer) error {
	request := openai.ChatCompletionRequest{Model: m.Name}
	for _, message := range history {
		// The library leaves out an empty content, which endpoints reject.
		if message.Text != "" {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: message.Role, Content: message.Text})
		}
	}
	client := &retryingClient{warn: m.Warn}
	config := openai.DefaultConfig(m.Key)
	config.BaseURL, config.HTTPClient = strings.TrimSuffix(m.BaseURL, "/"), client
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(ctx, request)
	if err != nil {
		return m.withoutKey(err)
	}
	defer stream.Close()
	var finish openai.FinishReason
	for {
		chunk, err := stream.Recv()
		switch {
		case err == nil:
		case finish == openai.FinishReasonLength:
			return transcript.ErrTruncated
		case finish == openai.FinishReasonContentFilter:
			return errors.New("the endpoint's content filter stopped the reply")
		case finish != "", err == io.EOF && client.sawDone():
			return nil
		default:
			return fmt.Errorf("%w: %w", transcript.ErrInterrupted, m.withoutKey(err))
		}
		for _, choice := range chunk.Choices[:min(len(chunk.Choices), 1)] {
			// Reasoning has fields of its own, which are never read.
			if _, err := io.WriteString(w, choice.Delta.Content); err != nil {
				return err
			}
			if choice.FinishReason != "" && choice.FinishReason != openai.FinishReasonNull {
				finish = choice.FinishReason
			}
		}
	}
}

// withoutKey guards against an endpoint that quotes the key it rejects.
func (m Model) withoutKey(err error) error {
	if m.Key != "" && strings.Contains(err.Error(), m.Key) {
		return errors.New(strings.ReplaceAll(err.Error(), m.Key, "[redacted:OPENAI_API_KEY]"))
	}
	return err
}
