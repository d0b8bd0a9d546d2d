package model

import (
	"cmp"
	"slices"
	"time"
)

// turnsAtOnce is how many lines are diagnosed for the sake of their status, besides Focus.Diagnose.
const turnsAtOnce = 20

// chooseDiagnosed fills the places of Focus.Diagnose. A subject in trouble takes the place of one that is well.
func (fl *fleet) chooseDiagnosed(now moment) {
	troubled := func(l *listed) bool { return l.summary.Status == StatusCritical || l.summary.Status == StatusWarn }
	placed := func(l *listed) bool { return l.diagnosed && !l.onTurn }
	free := fl.diagnose
	var well []*listed
	for _, l := range fl.lines {
		if placed(l) {
			free--
		}
		if placed(l) && !troubled(l) {
			well = append(well, l)
		}
	}
	for _, l := range fl.lines {
		if !placed(l) && free <= 0 && troubled(l) && len(well) > 0 {
			well[len(well)-1].stopDiagnosing()
			well, free = well[:len(well)-1], free+1
		}
		if !placed(l) && free > 0 {
			l.startDiagnosing(now)
			l.onTurn, free = false, free-1
		}
	}
}

// giveTurns diagnoses the lines whose status depends on their past, the one that has waited longest
// first. A line keeps its turn until another wants it.
func (fl *fleet) giveTurns(now moment) {
	free := turnsAtOnce
	var waiting, done []*listed
	for _, l := range fl.lines {
		switch {
		case l.onTurn && l.turnIsOver(now):
			done, free = append(done, l), free-1
		case l.onTurn:
			free--
		case l.wantsTurn && !l.diagnosed:
			waiting = append(waiting, l)
		}
	}
	slices.SortStableFunc(waiting, func(a, b *listed) int { return cmp.Compare(a.baseline.checkedAt.Or(-1), b.baseline.checkedAt.Or(-1)) })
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
func (l *listed) turnIsOver(now moment) bool {
	const longestTurn = 5 * time.Minute
	return l.baseline.checkedAt.Value > l.started.elapsed || now.since(l.started.elapsed) > longestTurn
}

func (l *listed) startDiagnosing(now moment) {
	if !l.diagnosed {
		l.diagnosed, l.wantsTurn, l.grid, l.started = true, false, gridTimes(now), now
	}
}

// stopDiagnosing keeps the verdict, which goes on without history.
func (l *listed) stopDiagnosing() {
	l.diagnosed, l.onTurn, l.facts, l.history, l.questions = false, false, nil, history{}, [4]held[Question]{}
}
