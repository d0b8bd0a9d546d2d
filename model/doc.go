// Package model turns raw readings into a diagnosis.
//
// Samples go in through [Model.Apply]. Out come a [Report] for each watched [Subject], an
// [Overview] of all subjects, and the [Wants] that say what to read next. The package touches no
// network, file, goroutine or clock, so the same Samples always give the same Reports.
//
// Two clocks appear. A time.Duration named At or Elapsed counts from the start of the run and
// never jumps. A time.Time is a wall clock: ours, a producer's or a JobManager's, as its comment says.
//
// Unknown is the zero value throughout: see [Opt], [Answer] and [Status].
package model
