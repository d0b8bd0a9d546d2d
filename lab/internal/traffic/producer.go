// Package traffic writes to and reads from the lab's brokers, with franz-go. Its records are the
// orders of package load.
package traffic

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/whylag/whylag/internal/load"
)

// The parts of package load that the lab's options are written in.
type (
	Target   = load.Target
	Mix      = load.Mix
	HotKey   = load.HotKey
	Producer = load.Producer
)

// StartProducer begins writing rate records a second. The context bounds only the start. Extra
// options go to the client.
func StartProducer(ctx context.Context, target Target, rate float64, mix Mix, extra ...kgo.Opt) (*Producer, error) {
	w, err := load.NewWriter(ctx, target, extra...)
	if err != nil {
		return nil, err
	}
	return load.Start(w, load.Profile{Rate: rate}, mix), nil
}
