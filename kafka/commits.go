package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/whylag/whylag/kafka/internal/catalog"
	"github.com/whylag/whylag/kafka/internal/lane"
	"github.com/whylag/whylag/kafka/internal/wire"
	"github.com/whylag/whylag/model"
)

// readCommits gives each of the sorted groups one Commits.
func (p *pass) readCommits(ctx context.Context, groups []string) {
	if len(groups) == 0 {
		return
	}
	places := p.catalog.Places(groups)
	p.sample.Commits = make([]model.Commits, len(places))
	for i, place := range places {
		p.sample.Commits[i].Group = place.Group
		if !place.Coordinator.Known {
			p.sample.Commits[i].At, p.sample.Commits[i].Failure = p.clock(), cmp.Or(place.Absence, wire.NoCoordinator())
		}
	}
	p.fetchCommits(ctx, places)

	var lost []catalog.Place
	for i, place := range places {
		if !place.Coordinator.Known || mayHaveMoved(p.sample.Commits[i].Failure) {
			lost = append(lost, place)
		}
	}
	p.relocate(ctx, lost)
	p.catalog.LearnCommits(p.sample.Commits)
}

// fetchCommits asks the coordinators of those groups that have one.
func (p *pass) fetchCommits(ctx context.Context, places []catalog.Place) {
	addresses, batches := byCoordinator(places)
	results := lane.All(ctx, p.lane, lane.Kind{Name: "commits"}, addresses,
		func(ctx context.Context, conn *wire.Conn, i int) ([]model.Commits, *wire.Fault) {
			return conn.Commits(ctx, batches[i])
		})
	for i, result := range results {
		for j, group := range batches[i] {
			if result.Failure != nil {
				*p.commitsOf(group) = model.Commits{At: p.clock(), Group: group, Failure: result.Failure}
			} else {
				*p.commitsOf(group) = result.Value[j]
			}
		}
	}
}

func (p *pass) commitsOf(group string) *model.Commits {
	i, _ := slices.BinarySearchFunc(p.sample.Commits, group, func(commits model.Commits, group string) int {
		return cmp.Compare(commits.Group, group)
	})
	return &p.sample.Commits[i]
}

func mayHaveMoved(failure *model.Failure) bool {
	return failure != nil &&
		(failure.Kind == model.FailureMoved || failure.Kind == model.FailureUnreachable || failure.Kind == model.FailureTimeout)
}

// relocate lists the groups again, if it is time, and reads the lost ones where they now are.
func (p *pass) relocate(ctx context.Context, lost []catalog.Place) {
	names := make([]string, len(lost))
	for i, place := range lost {
		names[i] = place.Group
	}
	if ctx.Err() != nil || !p.catalog.BeginSearch(names) {
		return
	}
	p.readLayouts(ctx, nil) // The new coordinator may be a new broker.
	p.listGroups(ctx)

	var moved, missing []catalog.Place
	for i, place := range p.catalog.Places(names) {
		switch {
		case place.Coordinator.Known && place.Coordinator != lost[i].Coordinator:
			moved = append(moved, place)
		case slices.Contains(p.scope.Groups, place.Group): // A search is too dear for a whole fleet.
			missing = append(missing, place)
		}
	}
	p.fetchCommits(ctx, moved)
	p.search(ctx, missing)
}
