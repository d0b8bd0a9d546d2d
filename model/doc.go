// Package model turns raw readings into a diagnosis.
//
// Samples go in through [Model.Apply]. Out come a Report for each watched subject, an Overview of all
// subjects, and the Wants that say what to read next. The package touches no network, file, goroutine
// or clock, so the same Samples always give the same Reports.
//
// It knows which subjects there are, and which job is which group. The rest is in its parts, which
// tick.go joins.
package model
