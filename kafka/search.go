package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

// search asks every broker for the commits of groups that listing did not find. A list is silent
// about a forbidden group, and may itself be refused. Asked outright, any broker says that a group
// is forbidden, and its coordinator says whether it has commits.
func (p *pass) search(ctx context.Context, missing []catalog.Place) {
	if len(missing) == 0 {
		return
	}
	groups := make([]string, len(missing))
	for i, place := range missing {
		groups[i] = place.Group
	}
	brokers := p.catalog.Brokers()
	results := lane.All(ctx, p.lane, lane.Kind{Name: "search"}, addressesOf(brokers),
		func(ctx context.Context, conn *wire.Conn, _ int) ([]sample.Commits, *wire.Fault) {
			return conn.Commits(ctx, groups, nil)
		})
	if p.cancelled(ctx) {
		return
	}

	for i, place := range missing {
		var evidence searchEvidence
		for j, result := range results {
			if result.Failure != nil {
				evidence.noteUnanswered(place, brokers[j], result.Failure)
			} else {
				evidence.noteAnswer(place, brokers[j], result.Value[i])
			}
		}
		if evidence.found != nil {
			p.catalog.LearnCoordinator(place.Group, evidence.coordinator)
			*p.commitsOf(place.Group) = *evidence.found
			continue
		}
		absence := cmp.Or(evidence.verdict, evidence.unanswered, p.unclaimed(place))
		p.catalog.LearnAbsence(place.Group, absence)
		*p.commitsOf(place.Group) = sample.Commits{At: p.clock(), Group: place.Group, Failure: absence}
	}
}

// searchEvidence is what the brokers said about one group, the most telling first.
type searchEvidence struct {
	found       *sample.Commits
	coordinator int32
	// verdict is a definite answer: the group is forbidden, is being loaded or does not exist.
	verdict *sample.Failure
	// unanswered is the failure of a broker that may be the coordinator.
	unanswered *sample.Failure
}

func (e *searchEvidence) noteUnanswered(place catalog.Place, broker sample.Broker, failure *sample.Failure) {
	if e.unanswered == nil || place.Coordinator == opt.Some(broker) {
		e.unanswered = failure
	}
}

func (e *searchEvidence) noteAnswer(place catalog.Place, broker sample.Broker, commits sample.Commits) {
	failure := commits.Failure
	switch {
	case failure == nil && (len(commits.Topics) > 0 || place.Coordinator == opt.Some(broker)):
		e.found = &commits
		e.coordinator = broker.ID
	case failure == nil: // This is how Kafka answers for a group that it has never heard of.
		e.verdict = cmp.Or(e.verdict, wire.NoSuchGroup())
	case failure.Kind != sample.FailureMoved || failure.Code == sample.CodeLoading:
		e.verdict = failure
	}
}

// unclaimed explains a group that every broker says is another's. Either its part of the offsets
// topic is offline, or the cluster has never had a group and so has no such topic.
func (p *pass) unclaimed(place catalog.Place) *sample.Failure {
	hasGroups := slices.ContainsFunc(p.sample.GroupLists, func(list sample.GroupList) bool { return len(list.Groups) > 0 })
	if hasGroups || len(p.catalog.Topics([]string{place.Group}, nil)) > 0 {
		return wire.NoCoordinator()
	}
	return wire.NoSuchGroup()
}
