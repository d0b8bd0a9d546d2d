package kafka

import (
	"sync"
	"time"

	"github.com/whylag/whylag/model/sample"
)

// A look-up by time reads index and log files on one of the broker's few request threads. While they
// are in the page cache that takes next to no time, and only the poller's budget applies.
const (
	// A request is quick if it takes no more than these beyond the way to the broker and back.
	quickLookup    = 100 * time.Millisecond
	quickPartition = 500 * time.Microsecond
	// longestRoundTrip is the most time that is attributed to the network. A broker that never answers sooner is slow.
	longestRoundTrip = 500 * time.Millisecond

	// The time by which requests are not quick may add up to slowAllowance, which rides out a garbage
	// collection, and after that to one part in slowShare of the time that passes.
	slowAllowance = 4 * time.Second
	slowShare     = 5
)

// lookupPace keeps look-ups away from brokers that are slow to answer them. It is safe for concurrent use.
type lookupPace struct {
	mu sync.Mutex
	// repaidAt is when, by address, a broker has been left alone long enough to make up for its slow look-ups.
	repaidAt map[string]time.Duration
}

// hold returns the Failure to give in place of a request, or nil if it may be sent.
func (p *lookupPace) hold(address string, now time.Duration) *sample.Failure {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repaidAt[address]-now < slowShare*slowAllowance {
		return nil
	}
	return &sample.Failure{Kind: sample.FailureTimeout, Address: address, Detail: "the broker is slow, so look-ups by time are spaced out"}
}

// charge takes a request that has just ended, and the broker's fastest answer to anything.
func (p *lookupPace) charge(address string, now, took, fastest time.Duration, partitions int) {
	excess := took - min(fastest, longestRoundTrip) - quickLookup - time.Duration(partitions)*quickPartition
	if excess <= 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.repaidAt == nil {
		p.repaidAt = map[string]time.Duration{}
	}
	p.repaidAt[address] = max(p.repaidAt[address], now-took) + slowShare*excess
}
