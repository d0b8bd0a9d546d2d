package tui

import (
	"time"

	"github.com/whylag/whylag/model"
)

func (a *app) place() place {
	switch {
	case a.helpScroll.Known:
		return inHelp
	case a.hotKeys.Draft.Known:
		return inField
	case a.hotKeys.open:
		return inHotKeys
	case a.subject.Known && a.monitor.zoom != 0:
		return inZoom
	case a.subject.Known:
		return inPanes
	case a.list.typing:
		return inFilter
	default:
		return inList
	}
}

// move moves the cursor of the list, or scrolls whatever else is shown.
func (a *app) move(rows int) {
	scrolled := func(from int) int { return min(max(min(from, a.picture.MaxScroll)+rows, 0), a.picture.MaxScroll) }
	switch a.place() {
	case inHelp:
		a.helpScroll.Value = scrolled(a.helpScroll.Value)
	case inHotKeys:
		a.hotKeys.Scroll = scrolled(a.hotKeys.Scroll)
	case inZoom:
		a.monitor.scroll = scrolled(a.monitor.scroll)
	default:
		a.list.move(rows)
	}
}

func (a *app) open() {
	if len(a.list.rows) == 0 {
		return
	}
	a.list.typing = false
	a.list.move(0)
	a.focus(a.list.chosen)
}

func (a *app) step(direction int, by time.Duration) {
	if direction < 0 {
		a.monitor.stepBack(a.source, by)
	} else {
		a.monitor.stepForward(a.source, by)
	}
}

func (a *app) canGoBack() bool {
	switch a.place() {
	case inPanes:
		return a.hasList || a.monitor.paused
	case inList:
		return a.list.filter != ""
	default:
		return true
	}
}

// back undoes the innermost of help, field, hot keys, zoom, pause, subject and filter.
func (a *app) back() {
	switch here := a.place(); {
	case here == inHelp:
		a.helpScroll = model.Opt[int]{}
	case here == inField:
		a.hotKeys.Draft = model.Opt[string]{}
	case here == inHotKeys:
		a.hotKeys.close()
	case here == inZoom:
		a.monitor.toggleZoom(0)
	case here != inPanes:
		a.list.typing = false
		a.list.setFilter("")
	case a.monitor.paused:
		a.monitor.togglePause()
	case a.hasList:
		a.focus(model.Opt[model.Subject]{})
	}
}
