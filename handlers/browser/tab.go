package browser

import (
	"context"
	"errors"
	"fmt"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/tagrun/tagrun/shell"
)

// A tab is a running browser and its one page.
type tab struct {
	process *chromium
	ctx     context.Context // chromedp's; ends with the browser
	end     context.CancelFunc
	hosts   allowList
	journal *journal
}

func openTab(ctx context.Context, commands *shell.Shell, path string, hosts allowList) (*tab, error) {
	process, err := startChromium(commands, path, hosts)
	if err != nil {
		return nil, err
	}
	t := &tab{process: process, hosts: hosts}
	allocating, end := chromedp.NewAllocatorContext(context.Background(), process)
	quiet := func(string, ...any) {} // its complaints about newer browsers would land on stderr
	t.ctx, _ = chromedp.NewContext(allocating, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	t.end = end
	go func() {
		<-process.run.Exited()
		end()
	}()
	// The first action binds the browser to its context, so that cannot be ctx.
	stop := context.AfterFunc(ctx, end)
	err = t.prepare()
	if stop(); err != nil {
		t.close()
		if ctx.Err() != nil {
			err = errors.New("it took too long")
		}
		return nil, fmt.Errorf("cannot start Chromium: %w\n%s", err, process.lastWords())
	}
	return t, nil
}

// guardScript stops a link such as mailto:, for which the browser would open a
// dialog of its own that swallows all later input.
const guardScript = `navigation.addEventListener("navigate", event => {
	if (/^(https?|blob|about|javascript):/.test(event.destination.url)) return;
	event.preventDefault();
	console.debug("` + guardMessage + `" + event.destination.url);
})`

const guardMessage = "tagrun stopped a navigation to "

func (t *tab) prepare() error {
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(width, height)); err != nil {
		return err
	}
	// A page's main frame has the id of its target.
	t.journal = newJournal(cdp.FrameID(chromedp.FromContext(t.ctx).Target.TargetID), t.hosts)
	go t.journal.readConsole(chromedp.Console(t.ctx))
	pageErr, browserErr := chromedp.Listen(t.ctx, t.onPageEvent), chromedp.ListenBrowser(t.ctx, t.onBrowserEvent)
	if err := errors.Join(pageErr, browserErr); err != nil {
		return err
	}
	guard := page.AddScriptToEvaluateOnNewDocumentParams{Source: guardScript}
	if _, err := chromedp.Call(t.ctx, page.AddScriptToEvaluateOnNewDocument, guard); err != nil {
		return err
	}
	// On the browser, not the tab, so that it covers pop-ups, frames and workers.
	if _, err := chromedp.CallBrowser(t.ctx, fetch.Enable, fetch.EnableParams{}); err != nil {
		return err
	}
	_, err := chromedp.CallBrowser(t.ctx, cdpbrowser.SetDownloadBehavior,
		cdpbrowser.SetDownloadBehaviorParams{Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny})
	return err
}

// Listeners run inside chromedp's reading loop, so commands go to goroutines.

func (t *tab) onBrowserEvent(event any) {
	paused, ok := event.(*fetch.EventRequestPaused)
	if !ok {
		return
	}
	if t.hosts.allows(paused.Request.URL) {
		go chromedp.CallBrowser(t.ctx, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: paused.RequestID})
		return
	}
	t.journal.blocked(paused)
	// An aborted navigation leaves the current page in place.
	go chromedp.CallBrowser(t.ctx, fetch.FailRequest,
		fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (t *tab) onPageEvent(event any) {
	if answer := t.journal.observe(event); answer != nil {
		go chromedp.Call(t.ctx, page.HandleJavaScriptDialog, *answer)
	}
}

func (t *tab) crashed() bool { return t.ctx.Err() != nil || t.journal.gone.Err() != nil }

func (t *tab) close() {
	t.end()
	t.process.stop()
}
