package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/appstate"
	"github.com/whylag/whylag/model/internal/clock"
	"github.com/whylag/whylag/model/internal/evidence"
	"github.com/whylag/whylag/model/internal/kafkastate"
	"github.com/whylag/whylag/model/report"
)

// turnsAtOnce is how many lines are diagnosed for the sake of their status, besides Focus.Diagnose.
const turnsAtOnce = 20

// chooseDiagnosed fills the places of Focus.Diagnose. A subject in trouble takes the place of one that is well.
func (fl *fleet) chooseDiagnosed(now clock.Moment) {
	troubled := func(l *line) bool {
		return l.summary.Status == report.StatusCritical || l.summary.Status == report.StatusWarn
	}
	hasPlace := func(l *line) bool { return l.diagnosed && !l.onTurn }
	free := fl.diagnose
	var well []*line
	for _, l := range fl.lines {
		if !hasPlace(l) || l.optedIn {
			continue
		}
		free--
		if !troubled(l) {
			well = append(well, l)
		}
	}
	for _, l := range fl.lines {
		if !hasPlace(l) && free <= 0 && troubled(l) && len(well) > 0 {
			well[len(well)-1].stopDiagnosing()
			well, free = well[:len(well)-1], free+1
		}
		if !hasPlace(l) && free > 0 {
			l.startDiagnosing(now)
			l.onTurn, free = false, free-1
		}
	}
}

// giveTurns diagnoses the lines whose status depends on their past, the one that has waited longest
// first. A line whose status is in doubt keeps its turn until another wants it.
func (fl *fleet) giveTurns(now clock.Moment) {
	free := turnsAtOnce
	var waiting, done []*line
	for _, l := range fl.lines {
		switch status := l.summary.Status; {
		case l.onTurn && !l.wantsTurn && (status == report.StatusOK || status == report.StatusCritical):
			l.stopDiagnosing()
		case l.onTurn && l.turnIsOver(now):
			done, free = append(done, l), free-1
		case l.onTurn:
			free--
		case l.wantsTurn && !l.diagnosed:
			waiting = append(waiting, l)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *line) int {
		return cmp.Compare(a.measurer.PastReadAt().Or(-1), b.measurer.PastReadAt().Or(-1))
	})
	for _, l := range waiting {
		if free <= 0 && len(done) > 0 {
			done[len(done)-1].stopDiagnosing()
			done, free = done[:len(done)-1], free+1
		}
		if free > 0 {
			l.startDiagnosing(now)
			l.onTurn, free = true, free-1
		}
	}
}

// turnIsOver says that the line has read its past, or has had long enough to.
func (l *line) turnIsOver(now clock.Moment) bool {
	const longestTurn = 5 * time.Minute
	return l.measurer.PastReadAt().Value > l.started.Elapsed || now.Since(l.started.Elapsed) > longestTurn
}

func (l *line) startDiagnosing(now clock.Moment) {
	if !l.diagnosed {
		l.diagnosed, l.wantsTurn, l.grid, l.started = true, false, kafkastate.GridTimes(now), now
		l.rest, l.keepsUpWithin, l.wantsNothing = 0, 0, false
	}
}

// stopDiagnosing keeps the verdict, which goes on without history.
func (l *line) stopDiagnosing() {
	l.diagnosed, l.onTurn = false, false
	l.past = evidence.Past{}
	l.open = kafkastate.OpenQuestions{Rough: l.open.Rough}
	l.dumpOn = ""
	l.pages = appstate.Group{}
	l.measurer.DropHistory()
	l.judge.DropQuestions()
}
