package view

import (
	"cmp"
	"slices"
	"time"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/tui/internal/ink"
)

// Order is how a table is sorted. The zero Order has the worst first.
type Order struct {
	// Turns counts how often the user has asked for the next column.
	Turns    int
	Reversed bool
}

// sorting is one way to sort rows, named as its column is. Either figure or compare is set.
type sorting[Row any] struct {
	title string
	// figure sorts the largest first, and the unknown last either way round.
	figure  func(Row) opt.Opt[float64]
	compare func(a, b Row) int
}

// sorted names the sorting that a table has.
type sorted struct {
	title    string
	reversed bool
}

func chosenSorting[Row any](sortings []sorting[Row], order Order) (sorting[Row], sorted) {
	by := sortings[max(order.Turns, 0)%len(sortings)]
	return by, sorted{by.title, order.Reversed}
}

func sortRows[Row any](rows []Row, sortings []sorting[Row], order Order) sorted {
	by, name := chosenSorting(sortings, order)
	direction := 1
	if order.Reversed {
		direction = -1
	}
	// Rows are large, so their places are sorted. Ties go by place, which is far quicker than a stable sort.
	places, figures := make([]int, len(rows)), make([]opt.Opt[float64], len(rows))
	for i := range rows {
		places[i] = i
		if by.figure != nil {
			figures[i] = by.figure(rows[i])
		}
	}
	slices.SortFunc(places, func(i, j int) int {
		switch x, y := figures[i], figures[j]; {
		case by.compare != nil:
			return direction * cmp.Or(by.compare(rows[i], rows[j]), i-j)
		case x.Known == y.Known:
			return cmp.Or(direction*cmp.Compare(y.Or(0), x.Or(0)), i-j)
		case x.Known:
			return -1
		default:
			return 1
		}
	})
	unsorted := slices.Clone(rows)
	for i, place := range places {
		rows[i] = unsorted[place]
	}
	return name
}

func (s sorted) words() ink.Line {
	words := "by " + s.title
	if s.title == worstFirst {
		words = worstFirst
	}
	if s.reversed {
		words += ", reversed"
	}
	return ink.Dim.Say(words)
}

const worstFirst = "worst first"

func seconds(d opt.Opt[time.Duration]) opt.Opt[float64] {
	return opt.Opt[float64]{Value: d.Value.Seconds(), Known: d.Known}
}

// either is the first that is known.
func either[T comparable](a, b opt.Opt[T]) opt.Opt[T] {
	if a.Known {
		return a
	}
	return b
}

// compareNames puts "#2" before "#10", and no name last.
func compareNames(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(len(b), len(a))
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}
