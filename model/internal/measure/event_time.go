package measure

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model/internal/stats"
	"github.com/whylag/whylag/model/opt"
)

// timedLatency is the job's latency and lowest watermark at one refresh of its metrics.
type timedLatency struct {
	at        time.Duration
	latency   opt.Opt[time.Duration]
	watermark opt.Opt[int64]
}

const latencyWindow = 5 * time.Minute

func (m *Measurer) followEventTime(f *Facts) {
	t := f.EventTime
	sampled, known := t.SampledAt.Get()
	if !known {
		return
	}
	if n := len(m.latencies); n == 0 || m.latencies[n-1].at < sampled {
		m.latencies = append(m.latencies, timedLatency{sampled, t.Latency, t.Watermark})
	}
	m.latencies = slices.DeleteFunc(m.latencies, func(l timedLatency) bool { return f.Now.Since(l.at) > latencyWindow })
	var latencies []time.Duration
	for _, l := range m.latencies {
		if l.latency.Known {
			latencies = append(latencies, l.latency.Value)
		}
		if t.Watermark.Known && l.watermark == t.Watermark {
			f.WatermarkStuck = max(f.WatermarkStuck, sampled-l.at)
		}
	}
	f.LatencyP95 = opt.Maybe(stats.P95(latencies), len(latencies) > 0)
}
