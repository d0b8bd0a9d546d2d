package model

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/whylag/whylag/model/internal/near"
)

// KeyQuery asks for the commonest keys among recent records.
type KeyQuery struct {
	Topics []string
	// Partition narrows a query on one topic.
	Partition Opt[int32]
	// Field is a dotted path into JSON values, whose content stands in for the record's key.
	Field string
	// Top is how many keys to list, and MaxBytes how much to download. Zero means the default.
	Top      int
	MaxBytes int64
}

// The defaults of a KeyQuery.
const (
	DefaultTopKeys  = 10
	DefaultKeyBytes = 8_000_000
)

// KeySample answers a KeyQuery. It holds users' data, and so is no part of a Sample or a recording.
type KeySample struct {
	Query KeyQuery
	Time  time.Time // When it was taken.
	// Keys are the commonest first.
	Keys []KeyShare

	// Records is how many were looked at. The three after it are those that gave no key.
	Records, NoKey, NotJSON, NoField int64
	// Bytes were downloaded.
	Bytes int64
	// Oldest and Newest are the extremes of the records' timestamps.
	Oldest, Newest Opt[time.Time]
	// Distinct counts keys. With Crowded, rare ones were forgotten, so it and counts are lower bounds.
	Distinct int
	Crowded  bool

	// Partitions is how many were read. Skipped had recent input, but a cap came first.
	Partitions, Skipped int
	// Coverage is the share of the known recent input that is in the partitions read.
	Coverage float64
	// Failed partitions are left out, or were read only in part.
	Failed []FailedPartition
}

// KeyShare is one key's part of the input.
type KeyShare struct {
	Key Key
	// Share weights each partition by its recent input, so it need not be Count ÷ Records.
	Share float64
	Count int64
	// Partitions are those with the most of it first.
	Partitions []KeyPartition
}

// KeyPartition counts a key's sampled records in one partition.
type KeyPartition struct {
	Topic     string
	Partition int32
	Count     int64
}

// FailedPartition is a partition whose records could not be read.
type FailedPartition struct {
	Topic     string
	Partition int32
	Failure   Failure
}

// Key is untrusted bytes: draw it through [Style.Key]. Of a long key only the start is kept.
type Key struct {
	Start string
	Size  int // Bytes in the whole key.
	// Digest is the start of the whole key's SHA-256, in hex, if Start is not all of it.
	Digest string
}

// Key draws a key so that no terminal obeys it, and no two keys give the same string: plain text as
// it is, binary after "hex:", and anything else in quotes with Go's escapes.
func (s Style) Key(key Key) string {
	const binaryMark = "hex:"
	text := key.Start
	hidden := func(r rune) bool {
		return !unicode.IsPrint(r) || r == utf8.RuneError || (s.ASCII && r > unicode.MaxASCII) ||
			unicode.In(r, unicode.Mn, unicode.Me, unicode.Other_Default_Ignorable_Code_Point)
	}
	switch {
	case s.Mask != nil:
		return s.Name(text + key.Digest)
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		text = binaryMark + hex.EncodeToString([]byte(text))
	case strings.ContainsFunc(text, hidden):
		text = strconv.QuoteToASCII(text)
	case text == "" || text != strings.TrimSpace(text) || text[0] == '"' || strings.HasPrefix(text, binaryMark) || key.Digest != "":
		text = strconv.Quote(text)
	}
	if key.Digest != "" {
		text += fmt.Sprintf("... (%d bytes, sha256 %s)", key.Size, key.Digest)
	}
	return text
}

// Place names the topics or the partition.
func (q KeyQuery) Place() Text {
	names := make([]Text, len(q.Topics))
	for i, topic := range q.Topics {
		names[i] = named(topic)
	}
	if partition, one := q.Partition.Get(); one {
		return say("{}/{}", joined(names, 1), exact(partition))
	}
	return joined(names, 3)
}

// Where lists the first few partitions that a key is in.
func (k KeySample) Where(key KeyShare) Text {
	places := make([]Text, len(key.Partitions))
	for i, p := range key.Partitions {
		if places[i] = exact(p.Partition); len(k.Query.Topics) > 1 {
			places[i] = say("{}/{}", named(p.Topic), places[i])
		}
	}
	return joined(places, 3)
}

// Summary says how much was seen.
func (k KeySample) Summary() Text {
	if k.Records == 0 {
		return say("No records were found in {}.", k.Query.Place())
	}
	counted := func(n int64, thing string) Text {
		if n != 1 {
			thing += "s"
		}
		return say("{} "+thing, count(n))
	}
	text := say("{} ({}) from {}", counted(k.Records, "record"),
		Text{{Kind: SpanBytes, Number: float64(k.Bytes)}}, counted(int64(k.Partitions), "partition"))
	if newest, known := k.Newest.Get(); known {
		text = say("{}, over {} up to {}", text, lasting(newest.Sub(k.Oldest.Value)), clock(newest))
		if age := k.Time.Sub(newest); age > time.Minute {
			text = say("{}, {} ago", text, lasting(age))
		}
	}
	distinct := counted(int64(k.Distinct), "distinct key")
	if k.Crowded {
		distinct = say("At least {}", distinct)
	}
	if k.Query.Field == "" {
		return say("{}. {}; {} had no key.", text, distinct, count(k.NoKey))
	}
	return say("{}. {}; {} were not JSON, and {} lacked the field.", text, distinct, count(k.NotJSON), count(k.NoField))
}

// Problems says what the shares leave out.
func (k KeySample) Problems() []Text {
	var problems []Text
	for rest := slices.Clone(k.Failed); len(rest) > 0; {
		failure := rest[0].Failure
		var places []Text
		rest = slices.DeleteFunc(rest, func(p FailedPartition) bool {
			if p.Failure == failure {
				places = append(places, say("{}/{}", named(p.Topic), exact(p.Partition)))
			}
			return p.Failure == failure
		})
		problems = append(problems, say("cannot read {}: {}", joined(places, 3), keyFailure(failure)))
	}
	if k.Skipped > 0 {
		problems = append(problems, say("the cap on bytes or time left out {} of the partitions: shares are of the rest, which get {} of the input",
			count(k.Skipped), percent(k.Coverage)))
	}
	return problems
}

func keyFailure(failure Failure) Text {
	detail := Text{{Kind: SpanWords, String: failure.Detail}}
	if failure.Address == "" {
		return detail
	}
	return say("{}: {}", host(failure.Address), detail)
}

// KeyError is why no sample could be taken. Its names stay typed, so that a screen can mask them.
type KeyError struct{ Reason Text }

func (e KeyError) Error() string { return e.Reason.String() }

// KeysUnreadable is the KeyError of a query that a Failure has stopped.
func KeysUnreadable(query KeyQuery, failure Failure) KeyError {
	return KeyError{say("cannot read {}: {}", query.Place(), keyFailure(failure))}
}

// NoSuchTopic is the KeyError of a topic that is not among the known ones.
func NoSuchTopic(topic string, known []string) KeyError {
	var names []Text
	for _, name := range near.Names(topic, known) {
		names = append(names, named(name))
	}
	if len(names) == 0 {
		return KeyError{say("there is no topic {}", named(topic))}
	}
	return KeyError{say("there is no topic {}; did you mean {}?", named(topic), joined(names, len(names)))}
}

// NoSuchPartition is the KeyError of a query on a partition beyond the topic's.
func NoSuchPartition(query KeyQuery, partitions int) KeyError {
	return KeyError{say("there is no partition {}: the topic has 0 to {}", query.Place(), exact(partitions-1))}
}

// MostLagging is the partition to look for a hot key in: the one with the most lag, and among
// equals the most input. It is unknown if there are none but abandoned ones.
func MostLagging(partitions []Partition) Opt[Partition] {
	var worst Opt[Partition]
	for _, p := range partitions {
		worse := cmp.Or(cmp.Compare(p.Lag.Or(0), worst.Value.Lag.Or(0)), cmp.Compare(p.Input.Or(0), worst.Value.Input.Or(0))) > 0
		if p.State != PartitionAbandoned && (worse || !worst.Known) {
			worst = Some(p)
		}
	}
	return worst
}
