package tui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/ink"
	"github.com/whylag/whylag/tui/internal/view"
)

const (
	// leastRefresh keeps a source that changes very often, such as a fast replay, from starving keys.
	leastRefresh = 50 * time.Millisecond
	// progressPace is how often the screen moves while there is nothing to draw.
	progressPace = 250 * time.Millisecond
)

// app is the state of the screen.
type app struct {
	done    <-chan struct{}
	source  Source
	painter ink.Painter
	screen  view.Screen

	// subject is unknown while the list is shown.
	subject model.Opt[model.Subject]
	// hasList is false when the subject was given: leaving it by a stray key would lose its history.
	hasList bool
	list    list
	monitor monitor
	hotKeys hotKeys
	// helpScroll is known while help is open.
	helpScroll   model.Opt[int]
	waitingSince time.Time

	picture view.Picture
	painted string
}

// refreshMsg says that it is time to look at the source again.
type refreshMsg struct{}

func newApp(done <-chan struct{}, source Source, options Options, painter ink.Painter) *app {
	return &app{
		done:    done,
		source:  source,
		painter: painter,
		screen:  view.Screen{Label: options.Label, Style: model.Style{ASCII: options.ASCII, Location: options.Location}},
		subject: options.Subject,
		hasList: !options.Subject.Known,
	}
}

func (a *app) Init() tea.Cmd {
	a.focus(a.subject)
	return a.refresh()
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case refreshMsg:
		return a, a.refresh()
	case tea.WindowSizeMsg:
		a.resize(msg.Width, msg.Height)
	case tea.KeyMsg:
		command := a.press(msg)
		return a, tea.Batch(command, a.hotKeys.takeStart())
	case sampledMsg:
		a.hotKeys.receive(msg)
		a.draw()
	}
	return a, nil
}

// View is called after every message, so it only hands over what draw has made.
func (a *app) View() string { return a.painted }

func (a *app) resize(width, height int) {
	if width == 0 && height == 0 { // A terminal that does not know its size, such as a serial line.
		width, height = 80, 24
	}
	a.screen.Width, a.screen.Height = width, height
	a.draw()
}

// focus turns to a subject, or to the list.
func (a *app) focus(subject model.Opt[model.Subject]) {
	a.subject, a.monitor, a.waitingSince = subject, monitor{}, time.Now()
	a.hotKeys.Query = model.KeyQuery{} // Another subject's records have other fields.
	if subject.Known {
		a.source.Focus(model.Focus{Watched: []model.Subject{subject.Value}})
	} else {
		a.source.Focus(model.Focus{Fleet: true})
	}
	a.read()
}

// read takes the latest from the source, and says whether any of it is new.
func (a *app) read() bool {
	report, overview := a.source.Report(), a.source.Overview()
	changed := a.subject.Known && report != a.monitor.latest || overview != a.list.overview
	a.list.show(overview)
	if a.subject.Known {
		a.monitor.show(report)
	}
	return changed
}

func (a *app) waiting() bool {
	if a.subject.Known {
		return a.monitor.shown == nil
	}
	return a.list.overview == nil
}

// refresh draws what is new, and returns the command that waits for more.
func (a *app) refresh() tea.Cmd {
	changed := a.source.Changed() // Before reading, so that no change falls between the two.
	if a.read() || a.waiting() {
		a.draw()
	}
	done := a.done
	return func() tea.Msg {
		time.Sleep(leastRefresh)
		select {
		case <-done:
			return tea.QuitMsg{}
		case <-changed:
		case <-time.After(progressPace - leastRefresh):
		}
		return refreshMsg{}
	}
}

func (a *app) draw() {
	a.screen.Hints = a.hints()
	switch {
	case a.helpScroll.Known:
		a.picture = a.screen.Help(keyHelp(), a.helpScroll.Value)
	case a.waiting():
		a.picture = a.screen.Waiting(view.Waiting{Subject: a.subject, Overview: a.list.overview, Elapsed: time.Since(a.waitingSince)})
	case a.hotKeys.open:
		a.picture = a.screen.HotKeys(a.monitor.shown, a.monitor.view().Paused, a.hotKeys.HotKeys)
	case a.subject.Known:
		a.picture = a.screen.Monitor(a.monitor.view())
	default:
		a.picture = a.screen.List(a.list.view())
	}
	a.painted = a.painter.Paint(a.picture.Lines)
}
