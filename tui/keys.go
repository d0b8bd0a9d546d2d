package tui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/view"
)

// place is a set of the places in which a key works.
type place uint8

const (
	inList place = 1 << iota
	inFilter
	inPanes
	inZoom
	inHelp
	inHotKeys
	inField

	inSubject  = inPanes | inZoom
	inText     = inFilter | inField
	everywhere = inList | inText | inSubject | inHelp | inHotKeys
)

// binding is a row of the key table, which drives dispatch, the footer, help and the docs.
type binding struct {
	// keys are in bubbletea's spelling. The index of the one pressed is passed to do.
	keys []string
	in   place
	do   func(a *app, key int)
	// command goes to bubbletea after do, if there is either.
	command tea.Cmd
	// help is its row in help, and hint its entry in the footer; either may be empty.
	help, hint view.Hint
	// hintIf, if set, limits the hint to when the key is of use.
	hintIf func(a *app) bool
}

// farthest is a number of rows that takes any cursor to its end.
const farthest = 1 << 30

// bindings is the key table. Where the first key of a pair goes back, the second goes forward.
func bindings() []binding {
	say := func(keys, does string) view.Hint { return view.Hint{Keys: keys, Does: does} }
	sign := func(key int) int { return key%2*2 - 1 }
	const moving = inList | inZoom | inHelp | inHotKeys
	return []binding{
		{keys: []string{"k", "j", "up", "down"}, in: moving, do: func(a *app, key int) { a.move(sign(key)) },
			help: say("j k down up", "Move in the list, or scroll"), hint: say("j/k", "move"),
			hintIf: func(a *app) bool { return a.place() != inHotKeys || a.canSampleKeys() }},
		{keys: []string{"up", "down"}, in: inFilter, do: func(a *app, key int) { a.move(sign(key)) }},
		{keys: []string{"pgup", "pgdown"}, in: moving, do: func(a *app, key int) { a.move(sign(key) * a.picture.Page) },
			help: say("pgdown pgup", "Move by a page")},
		{keys: []string{"g", "G", "home", "end"}, in: moving, do: func(a *app, key int) { a.move(sign(key) * farthest) },
			help: say("g G home end", "Go to the top or the bottom")},
		{keys: []string{"enter"}, in: inList | inFilter, do: func(a *app, _ int) { a.open() },
			help: say("enter", "In the list: watch the chosen group or job"), hint: say("enter", "watch")},
		{keys: []string{"/"}, in: inList, do: func(a *app, _ int) { a.list.typing = true },
			help: say("/", "Filter the list by name"), hint: say("/", "filter")},
		{keys: []string{"backspace", "ctrl+h"}, in: inFilter, do: func(a *app, _ int) { a.list.eraseRune() }},
		{keys: []string{"1", "2", "3", "4", "5", "6", "7"}, in: inSubject, do: func(a *app, key int) { a.monitor.toggleZoom(view.Pane(key + 1)) },
			help: say("1-7", "Zoom a pane, shown or not; again to go back"), hint: say("1-7", "zoom")},
		{keys: []string{"enter"}, in: inSubject, do: func(a *app, _ int) { a.monitor.toggleZoom(view.PaneDetails) },
			help: say("enter", "Details: every sentence and figure in full"), hint: say("enter", "details"),
			hintIf: func(a *app) bool { return a.monitor.zoom == 0 }},
		{keys: []string{"p", " "}, in: inSubject, do: func(a *app, _ int) { a.monitor.togglePause() },
			help: say("p space", "Pause the picture, or resume; sampling goes on"), hint: say("p", "pause"),
			hintIf: func(a *app) bool { return !a.monitor.paused }},
		{in: inSubject, hint: say("p", "resume"), hintIf: func(a *app) bool { return a.monitor.paused }},
		{keys: []string{"h", "l", "left", "right"}, in: inSubject, do: func(a *app, key int) { a.step(sign(key), time.Nanosecond) },
			help: say("h l left right", "Pause, and step back or forward by one reading"), hint: say("h/l", "step"),
			hintIf: func(a *app) bool { return a.monitor.paused }},
		{keys: []string{"[", "]"}, in: inSubject, do: func(a *app, key int) { a.step(sign(key), time.Minute) },
			help: say("[ ]", "The same by a minute")},
		{keys: []string{"s"}, in: inSubject, do: func(a *app, _ int) { a.openHotKeys() },
			help: say("s", "Hot keys: sample recent records of the worst partition"), hint: say("s", "hot keys")},
		{keys: []string{"tab", "t"}, in: inHotKeys, do: func(a *app, _ int) { a.switchKeyScope() },
			help: say("t tab", "In hot keys: switch between the partition and its topic"), hint: say("t", "topic"),
			hintIf: func(a *app) bool { return a.canSampleKeys() && a.hotKeys.Query.Partition.Known }},
		{in: inHotKeys, hint: say("t", "partition"),
			hintIf: func(a *app) bool { return a.canSampleKeys() && !a.hotKeys.Query.Partition.Known }},
		{keys: []string{"f"}, in: inHotKeys, do: func(a *app, _ int) { a.editField() },
			help: say("f", "In hot keys: type a JSON field to count"), hint: say("f", "field"), hintIf: (*app).canSampleKeys},
		{keys: []string{"s"}, in: inHotKeys, do: func(a *app, _ int) { a.sampleKeys() }, hint: say("s", "again"), hintIf: (*app).canSampleKeys},
		{keys: []string{"enter"}, in: inField, do: func(a *app, _ int) { a.applyField() }, hint: say("enter", "sample")},
		{keys: []string{"backspace", "ctrl+h"}, in: inField, do: func(a *app, _ int) { a.hotKeys.eraseRune() }},
		{keys: []string{"esc"}, in: everywhere, do: func(a *app, _ int) { a.back() },
			help: say("esc", "Go back, or clear the filter"), hint: say("esc", "back"), hintIf: (*app).canGoBack},
		{keys: []string{"?"}, in: everywhere &^ inText, do: func(a *app, _ int) { a.helpScroll = model.Opt[int]{Known: !a.helpScroll.Known} },
			help: say("?", "Show or hide help"), hint: say("?", "help")},
		{keys: []string{"ctrl+z"}, in: everywhere, command: tea.Suspend, help: say("ctrl+z", "Suspend")},
		{keys: []string{"q"}, in: everywhere &^ inText, command: tea.Quit, help: say("q ctrl+c", "Quit"), hint: say("q", "quit")},
		{keys: []string{"ctrl+c"}, in: everywhere, command: tea.Quit},
	}
}

// press handles a key message, which holds several keys after fast typing or a paste.
func (a *app) press(msg tea.KeyMsg) tea.Cmd {
	defer a.draw()
	if msg.Type != tea.KeyRunes || msg.Alt {
		return a.dispatch(msg.String())
	}
	if msg.Paste && a.place()&inText == 0 {
		return nil
	}
	for _, r := range msg.Runes {
		if command := a.dispatch(string(r)); command != nil {
			return command
		}
	}
	return nil
}

func (a *app) dispatch(key string) tea.Cmd {
	here := a.place()
	for _, b := range bindings() {
		if i := slices.Index(b.keys, key); i >= 0 && b.in&here != 0 {
			if b.do != nil {
				b.do(a, i)
			}
			return b.command
		}
	}
	switch {
	case len([]rune(key)) != 1:
	case here == inFilter:
		a.list.setFilter(a.list.filter + key)
	case here == inField:
		a.hotKeys.Draft.Value += key
	}
	return nil
}

func (a *app) hints() []view.Hint {
	var hints []view.Hint
	for _, b := range bindings() {
		if b.in&a.place() != 0 && b.hint.Keys != "" && (b.hintIf == nil || b.hintIf(a)) {
			hints = append(hints, b.hint)
		}
	}
	return hints
}

func keyHelp() []view.Hint {
	var rows []view.Hint
	for _, b := range bindings() {
		if b.help.Keys != "" {
			rows = append(rows, b.help)
		}
	}
	return rows
}
