package provider

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxRetries        = 5
	maxConnectRetries = 2 // a wrong address should fail soon
	firstBackoff      = 250 * time.Millisecond
	maxRetryAfter     = time.Minute
)

// A retryingClient repeats a request only before any of the reply is read, so
// a retry cannot run a call twice.
type retryingClient struct {
	warn func(string)
	body tailReader
}

func (c *retryingClient) Do(request *http.Request) (*http.Response, error) {
	for retry := 0; ; retry++ {
		response, err := http.DefaultClient.Do(request)
		wait := firstBackoff<<retry + rand.N(firstBackoff)
		if err == nil {
			if busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500; !busy || retry == maxRetries {
				c.body.ReadCloser, response.Body = response.Body, &c.body
				return response, nil
			}
			response.Body.Close()
			if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
				wait = max(wait, min(time.Duration(seconds)*time.Second, maxRetryAfter))
			}
			err = fmt.Errorf("the endpoint answered %d", response.StatusCode)
		} else if retry >= maxConnectRetries || request.Context().Err() != nil {
			return nil, err
		}
		c.warn(fmt.Sprintf("%v; trying again in %.1fs", err, wait.Seconds()))
		select {
		case <-time.After(wait):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}

// sawDone tells a stream's proper end from a dropped connection, both of which
// the library reports as io.EOF.
func (c *retryingClient) sawDone() bool {
	return bytes.HasSuffix(bytes.TrimSpace(c.body.tail), []byte("[DONE]"))
}

type tailReader struct {
	io.ReadCloser
	tail []byte
}

func (r *tailReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.tail = append(r.tail[max(0, len(r.tail)-16):], p[max(0, n-16):n]...)
	return n, err
}
