package kafka

import (
	"slices"
	"time"

	"github.com/whylag/whylag/kafka/internal/refusal"
	"github.com/whylag/whylag/model/sample"
)

// A group or topic that was refused is asked for again after a pause that doubles.
const (
	firstRefusalPause   = 5 * time.Second
	longestRefusalPause = time.Minute
)

// refusals has a Ledger for each kind of request. They are kept apart even where Kafka asks for the
// same right, since a proxy or another authorizer may allow one and refuse the next.
type refusals struct {
	commits, members, layouts, configs *refusal.Ledger
	// hiddenCommits is the groups whose commits seem to lie partly in forbidden topics.
	hiddenCommits *refusal.Ledger
	offsets       map[sample.OffsetKind]*refusal.Ledger
}

func newRefusals(clock func() time.Duration) refusals {
	ledger := func() *refusal.Ledger { return refusal.NewLedger(clock, firstRefusalPause, longestRefusalPause) }
	return refusals{
		commits: ledger(), members: ledger(), layouts: ledger(), hiddenCommits: ledger(),
		configs: refusal.NewLedger(clock, storageBackoff, storageBackoff),
		offsets: map[sample.OffsetKind]*refusal.Ledger{
			sample.OffsetEnd: ledger(), sample.OffsetStart: ledger(), sample.OffsetLastStable: ledger(),
			sample.OffsetLocalStart: ledger(), sample.OffsetPendingUpload: ledger(),
		},
	}
}

// namedGroup says that a group is not merely one of all.
func (p *pass) namedGroup(group string) bool { return slices.Contains(p.scope.Groups, group) }

// namedTopic says that a topic is read for its own sake or a named group's, and not as one of all.
func (p *pass) namedTopic(topic string) bool {
	return !p.scope.AllGroups || slices.Contains(p.catalog.Topics(p.scope.Groups, nil), topic)
}
