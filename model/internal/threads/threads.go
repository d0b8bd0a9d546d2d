// Package threads reads a few stack traces of a busy Flink task: whether it computes or waits,
// and whether it does so in the sink.
package threads

import (
	"slices"
	"strings"
)

// Thread is one look at a task's thread.
type Thread struct {
	// Running is false for one that sleeps, waits for a lock or sits in a system call.
	Running bool
	// Frames are class.method names, the innermost first.
	Frames []string
}

// Activity is what a task spends its busy time on.
type Activity uint8

// The activities.
const (
	Unknown Activity = iota
	Computing
	Waiting
)

// Place is where in a chain of operators the time goes.
type Place uint8

// The places.
const (
	Anywhere Place = iota // It is not known.
	InSink
	MidJob
)

// Finding is what at least two thirds of the looks agree on.
type Finding struct {
	Activity Activity
	Place    Place
	// Frame is the innermost frame outside the JDK.
	Frame string
}

// Read leaves out looks that caught a task idle or back-pressured, and needs two of the rest.
func Read(looks []Thread) Finding {
	var activities []Activity
	var places []Place
	var frames []string
	for _, t := range looks {
		frame := ownFrame(t.Frames)
		if frame == "" || (!t.Running && containsAny(frame, ".mailbox.", "LocalBufferPool")) {
			continue
		}
		activity := Waiting
		if t.Running {
			activity = Computing
		}
		activities, places, frames = append(activities, activity), append(places, place(t.Frames)), append(frames, frame)
	}
	if len(frames) < 2 {
		return Finding{}
	}
	return Finding{Activity: agreed(activities), Place: agreed(places), Frame: agreed(frames)}
}

func ownFrame(frames []string) string {
	for _, frame := range frames {
		if !strings.HasPrefix(frame, "java.") && !strings.HasPrefix(frame, "jdk.") && !strings.HasPrefix(frame, "sun.") {
			return frame
		}
	}
	return ""
}

// place goes by the innermost operator. A trace that is cut off before any says nothing.
func place(frames []string) Place {
	for _, frame := range frames {
		switch {
		case !strings.HasPrefix(frame, "org.apache.flink."):
		case containsAny(frame, ".sink.", "StreamSink.", "SinkOperator."):
			return InSink
		case containsAny(frame, ".processElement", "ChainingOutput.", ".emitRecord"):
			return MidJob
		}
	}
	return Anywhere
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func agreed[T comparable](votes []T) T {
	counts := map[T]int{}
	for _, vote := range votes {
		if counts[vote]++; counts[vote]*3 >= len(votes)*2 {
			return vote
		}
	}
	var none T
	return none
}
