package tui

import "time"

func (a *app) togglePresenter() {
	a.choices.Presenting = !a.choices.Presenting || a.monitor.zoom != 0
	a.monitor.toggleZoom(0)
}

func (a *app) toggleMask() {
	switch style := &a.screen.Style; {
	case a.options.Mask == nil:
		a.flash("Nothing can be masked here.")
		return
	case style.Mask == nil:
		style.Mask = a.options.Mask
		a.flash("Names, hosts and keys are masked.")
	default:
		style.Mask = nil
		a.flash("Names, hosts and keys are shown.")
	}
	a.list.mask = a.screen.Style.Mask
	a.list.setFilter("") // What was typed is part of a name.
}

// toggleZone goes between UTC and the zone that was given, or else the machine's.
func (a *app) toggleZone() {
	style := &a.screen.Style
	switch {
	case !isUTC(style.Location):
		style.Location = time.UTC
	case !isUTC(a.options.Location):
		style.Location = a.options.Location
	default:
		style.Location = time.Local
	}
	if isUTC(style.Location) {
		a.flash("Times are in UTC.")
	} else {
		a.flash("Times are local, in " + style.In(time.Now()).Format("MST") + ".")
	}
}

func isUTC(zone *time.Location) bool { return zone == nil || zone == time.UTC }
