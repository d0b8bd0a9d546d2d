package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/whylag/whylag/tui/internal/view"
)

// press handles a key message, which holds several keys after fast typing or a paste.
func (a *app) press(msg tea.KeyMsg) tea.Cmd {
	keys := []string{msg.String()}
	switch {
	case msg.Paste && a.place()&inText == 0:
		return nil
	case msg.Type == tea.KeyRunes && !msg.Alt:
		keys = nil
		for _, r := range msg.Runes {
			keys = append(keys, string(r))
		}
	}
	defer a.show(true)
	for _, key := range keys {
		a.screen.Flash = ""
		command := a.dispatch(key)
		a.holdWhilePaused()
		a.draw() // The next key moves from where this one has left the cursor.
		if command != nil {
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
	here := a.place()
	for _, b := range bindings() {
		if b.in&here != 0 && b.hint.Keys != "" && (b.hintIn == 0 || b.hintIn&here != 0) && (b.hintIf == nil || b.hintIf(a)) {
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
