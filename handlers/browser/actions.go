package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/tagrun/tagrun/handlers"
)

const maxText = 2000

// A sight is the page after an action.
type sight struct {
	URL, Title, Text string
	Shadow           string // the text inside web components
	Fields           []string
	Scrolled, Height int

	news
	status     int64
	screenshot []byte
	fault      error // why the action did not work, though the browser does
}

// act returns an error only if the browser is of no more use.
func (t *tab) act(caller context.Context, action, url string, args handlers.Args) (*sight, error) {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(caller, cancel)()
	defer context.AfterFunc(t.journal.gone, cancel)()
	// The rest of the time is for looking at whatever there is by then.
	deadline, _ := caller.Deadline()
	doing, stop := context.WithTimeout(ctx, time.Until(deadline)*2/3)
	defer stop()

	t.journal.beginAction()
	fault := perform(doing, action, url, args)
	loaded := t.journal.settle(doing)
	refusedPopup := ""
	if popup := t.journal.takePopup(); popup != "" {
		t.closePopups(ctx)
		if t.hosts.allows(popup) {
			fault = navigate(doing, popup)
			loaded = t.journal.settle(doing)
		} else if !isInternal(popup) {
			refusedPopup = popup
		}
	}
	if !loaded || errors.Is(fault, context.DeadlineExceeded) {
		fault = errors.New("the page did not finish loading in time, and was stopped")
		if _, err := chromedp.Call(ctx, page.StopLoading, cdp.Empty{}); err != nil {
			return nil, err
		}
	}
	seen, err := look(ctx)
	if err != nil && ctx.Err() == nil {
		t.journal.settle(doing) // the page moved on while we looked
		seen, err = look(ctx)
	}
	if err != nil {
		return nil, err
	}
	seen.fault = fault
	seen.news, seen.status = t.journal.take()
	if seen.refused = cmp.Or(seen.refused, refusedPopup); action == "click" {
		seen.refused = cmp.Or(seen.refused, seen.localFile)
	}
	return seen, nil
}

func perform(ctx context.Context, action, url string, args handlers.Args) error {
	switch action {
	case "launch":
		return navigate(ctx, url)
	case "look":
		return nil
	case "scroll_down":
		return scroll(ctx, height*0.85)
	case "scroll_up":
		return scroll(ctx, -height*0.85)
	}
	if args.Has("selector") || args.Has("coordinate") {
		at, err := parsePoint(args.String("coordinate"))
		if args.Has("selector") {
			at, err = locate(ctx, args.String("selector"))
		}
		if err == nil {
			err = chromedp.Do(ctx, chromedp.MouseClickXY(at.X, at.Y))
		}
		if err != nil || action == "click" {
			return err
		}
	}
	return typeText(ctx, args.String("text"))
}

// typeText leaves only ASCII to the library's keyboard, which uses letters such
// as ą and Ё as the names of keys such as Enter and F1.
func typeText(ctx context.Context, text string) error {
	for _, letter := range text {
		if letter < utf8.RuneSelf {
			if err := chromedp.Do(ctx, chromedp.KeyEvent(string(letter))); err != nil {
				return err
			}
			continue
		}
		for _, event := range []input.DispatchKeyEventParams{
			{Type: input.DispatchKeyEventTypeKeyDown, Key: string(letter), Text: string(letter)},
			{Type: input.DispatchKeyEventTypeKeyUp, Key: string(letter)},
		} {
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, event); err != nil {
				return err
			}
		}
	}
	return nil
}

func navigate(ctx context.Context, url string) error {
	result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: url})
	if err == nil && result.ErrorText != "" && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		return fmt.Errorf("cannot open %.200s: %s", url, result.ErrorText)
	}
	return err
}

// scroll turns the wheel, which also moves a page that scrolls inside a panel.
func scroll(ctx context.Context, pixels float64) error {
	_, err := chromedp.Call(ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
		Type: input.DispatchMouseEventTypeMouseWheel, X: width / 2, Y: height / 2, DeltaY: pixels,
		DeltaX: 1e-6, // the browser needs one, and the library leaves a zero out
	})
	return err
}

var (
	//go:embed roots.js
	rootsScript string
	//go:embed locate.js
	locateScript string
	//go:embed look.js
	lookScript string
)

// invocation calls a script's function with the page's roots and one more argument.
func invocation(script string, argument any) string {
	literal, _ := json.Marshal(argument) // strings and numbers always marshal
	return fmt.Sprintf("(%s)((%s)(document), %s)", script, rootsScript, literal)
}

func locate(ctx context.Context, selector string) (point, error) {
	found, err := chromedp.Run(ctx, chromedp.Evaluate[struct {
		X, Y  float64
		Fault string
	}](invocation(locateScript, selector)))
	if found.Fault != "" {
		err = fmt.Errorf("selector=%.200q %s", selector, found.Fault)
	}
	return point{found.X, found.Y}, err
}

func look(ctx context.Context) (*sight, error) {
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[sight](invocation(lookScript, maxText)))
	if err == nil {
		seen.screenshot, err = chromedp.Run(ctx, chromedp.CaptureScreenshot())
	}
	return &seen, err
}

// closePopups keeps the browser to one tab, which then follows the pop-up.
func (t *tab) closePopups(ctx context.Context) {
	targets, _ := chromedp.Targets(ctx)
	for _, info := range targets {
		if info.Type == "page" && cdp.FrameID(info.TargetID) != t.journal.frame {
			chromedp.CallBrowser(ctx, target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		}
	}
}
