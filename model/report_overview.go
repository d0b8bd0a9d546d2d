package model

import "time"

// Overview is a cheap view of every subject. It never changes once made.
type Overview struct {
	Time time.Time
	// Subjects are sorted with the worst first. They are listed while Focus.Fleet is set.
	Subjects []Summary
	Sources  Sources
	Problems []Text
}

// Summary is one line about a group or a job.
type Summary struct {
	// Subject is what to watch for the full Report.
	Subject Subject
	// State is the broker's word for a group, or Flink's for a job.
	State   string
	Members Opt[int]
	// Lag is the total over the partitions that are known; UnknownPartitions counts the rest.
	Lag               Opt[int64]
	UnknownPartitions int
	Input, Processing Opt[float64]
}

// GroupSnapshot is the latest reading of a group, by its commits.
type GroupSnapshot struct {
	Summary
	Partitions []Partition
}
