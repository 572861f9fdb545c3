package browser

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

const (
	maxEntries = 12 // of each kind, in one result
	maxEntry   = 300
	// A page has settled when it has loaded and been quiet this long, or has
	// kept making requests for maxBusy, as one that polls does.
	quietTime = 150 * time.Millisecond
	maxBusy   = 2 * time.Second
)

// A list keeps its first entries and counts the others.
type list struct {
	entries []string
	more    int
	early   int // how many entries came before the present action
}

// forget drops what an earlier page said between two actions.
func (l *list) forget(acting bool) {
	if !acting {
		*l = list{}
	} else if l.early > 0 {
		*l = list{entries: l.entries[l.early:]}
	}
}

func (l *list) add(format string, args ...any) {
	if len(l.entries) == maxEntries {
		l.more++
		return
	}
	oneLine := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	l.entries = append(l.entries, fmt.Sprintf("%.*s", maxEntry, oneLine))
}

// news is what happened since the last result.
type news struct {
	console, errors, requests, dialogs list
	refused                            string // a page that was not opened
	jammed                             bool   // a redirect to another program has opened the browser's own dialog
	popup, localFile                   string // what the page tried to open
}

func (n *news) ofPage() []*list { return []*list{&n.console, &n.errors, &n.requests} }

// A journal follows the events of a page.
type journal struct {
	frame   cdp.FrameID
	hosts   allowList
	changed chan struct{}
	gone    context.Context // ends when the page's process crashes
	crash   context.CancelFunc

	mu      sync.Mutex
	news    news
	status  int64 // of the current document
	loading bool
	acting  bool
	pending map[network.RequestID]string
}

func newJournal(frame cdp.FrameID, hosts allowList) *journal {
	j := &journal{frame: frame, hosts: hosts, changed: make(chan struct{}, 1), pending: map[network.RequestID]string{}}
	j.gone, j.crash = context.WithCancel(context.Background())
	return j
}

// observe returns the answer to give, if the event is a dialog.
func (j *journal) observe(event any) (answer *page.HandleJavaScriptDialogParams) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch e := event.(type) {
	case *page.EventFrameStartedLoading:
		j.loading = j.loading || e.FrameID == j.frame
	case *page.EventFrameStoppedLoading:
		j.loading = j.loading && e.FrameID != j.frame
	case *page.EventFrameNavigated:
		if e.Frame.ID == j.frame {
			for _, l := range j.news.ofPage() {
				l.forget(j.acting)
			}
		}
	case *page.EventWindowOpen:
		j.news.popup = e.URL
	case *page.EventJavascriptDialogOpening:
		// Saying yes to "Delete everything?" is not ours to do.
		accept := e.Type == page.DialogTypeAlert || e.Type == page.DialogTypeBeforeunload
		j.news.dialogs.add("%s, dismissed: %s", e.Type, e.Message)
		answer = &page.HandleJavaScriptDialogParams{Accept: accept}
	case *inspector.EventTargetCrashed:
		j.crash()
	default:
		if !j.observeNetwork(event) {
			return nil
		}
	}
	select {
	case j.changed <- struct{}{}:
	default:
	}
	return answer
}

func isInternal(url string) bool {
	return url == "" || url == "about:blank" || strings.HasPrefix(url, "blob:") || strings.HasPrefix(url, "javascript:")
}

func (j *journal) observeNetwork(event any) (relevant bool) {
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if e.Type == network.ResourceTypeDocument && e.FrameID == j.frame {
			clear(j.pending)
			if !strings.HasPrefix(e.Request.URL, "http") && e.RedirectResponse != nil {
				j.news.refused, j.news.jammed = e.Request.URL, true
			}
		}
		if e.Type != network.ResourceTypeEventSource {
			j.pending[e.RequestID] = e.Request.URL
		}
	case *network.EventResponseReceived:
		if e.Type == network.ResourceTypeDocument && e.FrameID == j.frame {
			j.status = e.Response.Status
		} else if e.Response.Status >= 400 && !strings.HasSuffix(e.Response.URL, "/favicon.ico") {
			j.news.requests.add("%s: HTTP %d", e.Response.URL, e.Response.Status)
		}
	case *network.EventLoadingFinished:
		delete(j.pending, e.RequestID)
	case *network.EventLoadingFailed:
		if url := j.pending[e.RequestID]; url != "" && !e.Canceled && j.hosts.allows(url) {
			j.news.requests.add("%s: %s", url, e.ErrorText)
		}
		delete(j.pending, e.RequestID)
	default:
		return false
	}
	return true
}

func (j *journal) blocked(request *fetch.EventRequestPaused) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if request.ResourceType == network.ResourceTypeDocument && request.FrameID == j.frame {
		j.news.refused = request.Request.URL
	} else {
		j.news.requests.add("%s: blocked, since its host is not allowed", request.Request.URL)
	}
}

func (j *journal) readConsole(messages iter.Seq2[chromedp.ConsoleMessage, error]) {
	for message, err := range messages {
		if err != nil {
			return
		}
		j.mu.Lock()
		// A link to a file never becomes a request; this message is its only trace.
		if url, local := strings.CutPrefix(message.Text, "Not allowed to load local resource: "); local &&
			message.Source != "" {
			j.news.requests.add("%s: blocked", url)
			j.news.localFile = url
		} else if url, stopped := strings.CutPrefix(message.Text, guardMessage); stopped {
			j.news.refused = url
		} else if message.IsException() {
			j.news.errors.add("%s (%s:%d)", message.Text, message.URL, message.Line+1)
		} else if message.Source != "network" {
			j.news.console.add("%s: %s", message.Type, message.Text)
		}
		j.mu.Unlock()
	}
}

// settle waits for the page to come to rest, and reports whether it loaded.
func (j *journal) settle(ctx context.Context) (loaded bool) {
	restless := time.Now().Add(maxBusy)
	for {
		quiet := false
		select {
		case <-j.changed:
		case <-time.After(quietTime):
			quiet = true
		case <-ctx.Done():
		}
		j.mu.Lock()
		loading, idle := j.loading, len(j.pending) == 0
		j.mu.Unlock()
		if loading {
			restless = time.Now().Add(maxBusy)
		}
		if ctx.Err() != nil || !loading && (quiet && idle || time.Now().After(restless)) {
			return !loading
		}
	}
}

func (j *journal) beginAction() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.acting = true
	for _, l := range j.news.ofPage() {
		l.early = len(l.entries)
	}
}

func (j *journal) takePopup() (url string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	url, j.news.popup = j.news.popup, ""
	return url
}

func (j *journal) take() (taken news, status int64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	taken, j.news, j.acting = j.news, news{}, false
	return taken, j.status
}
