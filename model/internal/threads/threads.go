// Package threads reads a few stack traces of a busy Flink task: whether it computes or waits,
// and whether it does so in the sink.
package threads

import (
	"slices"
	"strings"
)

// Thread is one look at a task's thread.
type Thread struct {
	// State is the JVM's word. A thread in a system call is Native, and reads RUNNABLE even as it waits.
	State  string
	Native bool
	// Frames are class.method names, the innermost first.
	Frames []string
}

// running counts native code that is known to compute: the state backend and the codecs.
func (t Thread) running() bool {
	computes := len(t.Frames) > 0 && containsAny(strings.ToLower(t.Frames[0]), "rocksdb", "forst", "zstd", "snappy", "lz4", "java.util.zip")
	return t.State == "RUNNABLE" && (!t.Native || computes)
}

// idle says that the task was idle or back-pressured. One that yields is waiting for replies,
// as async I/O does when its queue is full.
func (t Thread) idle() bool {
	yields := slices.ContainsFunc(t.Frames, func(frame string) bool { return strings.HasSuffix(frame, "MailboxExecutorImpl.yield") })
	return !t.running() && !yields && containsAny(ownFrame(t.Frames), ".mailbox.", "LocalBufferPool")
}

// work says in a word or two what the thread is doing, where its frames tell.
func (t Thread) work() string {
	// Every task has serializers deep in its stack, so only the innermost frames count.
	inner := strings.Join(t.Frames[:min(len(t.Frames), 8)], " ")
	switch {
	case t.running() && containsAny(strings.ToLower(ownFrame(t.Frames)), "serializ", "kryo", "jackson", "avro", "protobuf"):
		return "serialization"
	case t.running() && containsAny(ownFrame(t.Frames), "rocksdb", "forst"):
		return "state access"
	case t.running():
		return ""
	case t.State == "BLOCKED" || containsAny(inner, "Lock.lock", "Semaphore.acquire"):
		return "waiting for a lock"
	case t.Native || containsAny(inner, "Socket", "sun.nio.ch."):
		return "waiting for I/O"
	default:
		return "waiting"
	}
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
	// Frame is the innermost frame outside the JDK, and Work what is done there, if that can be told.
	Frame, Work string
}

// Read leaves out looks that caught a task idle or back-pressured, and needs two of the rest.
func Read(looks []Thread) Finding {
	var activities []Activity
	var places []Place
	var frames, works []string
	for _, t := range looks {
		frame := ownFrame(t.Frames)
		if frame == "" || t.idle() {
			continue
		}
		activity := Waiting
		if t.running() {
			activity = Computing
		}
		activities, places = append(activities, activity), append(places, place(t.Frames))
		frames, works = append(frames, frame), append(works, t.work())
	}
	if len(frames) < 2 {
		return Finding{}
	}
	return Finding{Activity: agreed(activities), Place: agreed(places), Frame: agreed(frames), Work: agreed(works)}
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
		counts[vote]++
		if counts[vote]*3 >= len(votes)*2 {
			return vote
		}
	}
	var none T
	return none
}
