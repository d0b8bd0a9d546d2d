package model_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/whylag/whylag/model/opt"
	. "github.com/whylag/whylag/model/report"
	. "github.com/whylag/whylag/model/sample"
)

// A timeline is a scene with checks that must hold at every tick.

const second, minute, hour = time.Second, time.Minute, time.Hour

type timeline struct {
	name string
	// stage sets the scene, and returns what happens after each second, or nil.
	stage func(*sim) func()
	// Watching begins at from and ends at to.
	from, to time.Duration
	checks   []tickCheck
	// list also compares the status in the list with that on the screen.
	list bool
}

// tickCheck says what is wrong with the Report at a time, or nothing.
type tickCheck func(at time.Duration, r *Report) string

func never(what string, from, to time.Duration, bad func(*Report) bool) tickCheck {
	return func(at time.Duration, r *Report) string {
		if at >= from && at <= to && bad(r) {
			return what
		}
		return ""
	}
}

func firingAlerts(r *Report) (names []AlertName) {
	for _, a := range r.Alerts {
		if a.State == AlertFiring {
			names = append(names, a.Name)
		}
	}
	return names
}

func neverAnAlarm() tickCheck {
	return never("alarm on a healthy subject", 0, forever, func(r *Report) bool { return r.Status > StatusOK || firingAlerts(r) != nil })
}
func okFrom(from time.Duration) tickCheck {
	return never("not ok", from, forever, func(r *Report) bool { return r.Status != StatusOK })
}
func notOKFrom(from time.Duration) tickCheck {
	return never("false ok", from, forever, func(r *Report) bool { return r.Status == StatusOK })
}
func notDoneFrom(from time.Duration) tickCheck {
	return never("false done", from, forever, func(r *Report) bool { return r.Drain.Done })
}
func pagedFrom(from time.Duration) tickCheck {
	return never("no alert", from, forever, func(r *Report) bool { return firingAlerts(r) == nil })
}
func noLoss() tickCheck {
	return never("loss invented", 0, forever, func(r *Report) bool { return r.Lag.Lost.Value > 0 })
}
func noScalingFrom(from time.Duration) tickCheck {
	return never("told to scale", from, forever, func(r *Report) bool {
		return slices.Contains([]Scaling{ScalingHelps, ScalingLikely}, r.Verdict.Scaling) || r.Sizing.Recommended.Value > r.Sizing.Current.Value
	})
}
func causeFrom(from time.Duration, causes ...Cause) tickCheck {
	return never(fmt.Sprint("cause not ", causes), from, forever, func(r *Report) bool { return !slices.Contains(causes, r.Verdict.Cause) })
}
func likelyFrom(from time.Duration) tickCheck {
	return never("scaling not likely", from, forever, func(r *Report) bool { return r.Verdict.Scaling != ScalingLikely })
}
func beganAt(truth, within time.Duration) tickCheck {
	return never("began far off", truth+2*minute, forever, func(r *Report) bool {
		return r.Lag.Began.Known && r.Lag.Began.Value.Sub(simStart.Add(truth)).Abs() > within
	})
}
func lostFrom(from time.Duration, low, high int64) tickCheck {
	return never(fmt.Sprint("lost not in ", low, "..", high), from, forever, func(r *Report) bool { return r.Lag.Lost.Value < low || r.Lag.Lost.Value > high })
}
func throughputUnder(rate float64) tickCheck {
	return never("skipped offsets are throughput", 0, forever, func(r *Report) bool { return r.Rates.Processing.Value > rate })
}

// waitEnds wants a wait that starts at from to end by the time by.
func waitEnds(from, by time.Duration) tickCheck {
	done := false
	return func(at time.Duration, r *Report) string {
		if done = done || at >= from && r.Drain.Done; !done && at > by {
			return "wait does not end"
		}
		return ""
	}
}

func healthyFrom(from time.Duration) []tickCheck {
	return []tickCheck{neverAnAlarm(), okFrom(from), waitEnds(0, from), noLoss(), noScalingFrom(0)}
}

func noiseAt(seed uint64, i int64) float64 {
	return rand.New(rand.NewPCG(seed, uint64(i)*0x9E3779B97F4A7C15)).Float64()*2 - 1
}

func wave(mean, share float64, period, phase time.Duration) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		return mean * (1 + share*math.Sin(2*math.Pi*float64(at+phase)/float64(period)))
	}
}
func noisy(mean, share float64, every time.Duration, seed uint64) func(time.Duration) float64 {
	return func(at time.Duration) float64 { return mean * (1 + share*noiseAt(seed, int64((at+forever)/every))) }
}
func ramp(a, b float64, from, to time.Duration) func(time.Duration) float64 {
	return func(at time.Duration) float64 { return a + (b-a)*min(max(float64(at-from)/float64(to-from), 0), 1) }
}
func eightPartitions(s *sim, rate func(time.Duration) float64) *simTopic {
	return s.addTopic("orders", 8, 2*hour, rate)
}
func totalCapacity(s *sim, rate float64) {
	for i := range s.capacity {
		s.capacity[i] = rate / float64(len(s.capacity))
	}
}
func once(s *sim, at time.Duration, do func()) func() {
	return func() {
		if s.now == at {
			do()
		}
	}
}
func together(steps ...func()) func() {
	return func() {
		for _, step := range steps {
			step()
		}
	}
}

// staggeredCommits has each member commit at its own moment.
func staggeredCommits(s *sim, every time.Duration) func() {
	s.commitEvery = 0
	return func() {
		for _, p := range s.partitions() {
			if (s.now+(every*time.Duration(p.owner)/4).Truncate(second))%every == 0 {
				p.commit = Some(int64(p.position))
			}
		}
	}
}

// deleteSegments deletes whole segments once a partition holds more than keep, at each check.
func deleteSegments(s *sim, keep, segment float64, check time.Duration, resume func(*simPartition) float64) func() {
	return func() {
		for _, p := range s.partitions() {
			for s.now%check == 0 && p.end-p.start-segment >= keep {
				p.start += segment
			}
			if p.position < p.start && resume != nil {
				p.position = resume(p)
			}
		}
	}
}
func resetToEarliest(p *simPartition) float64 { return p.start }
func resetToLatest(p *simPartition) float64   { return p.end }

func describe(r *Report) string {
	began := "?"
	if r.Lag.Began.Known {
		began = r.Lag.Began.Value.Sub(simStart).Round(second).String()
	}
	return fmt.Sprintf("%s %s %s lag=%d behind=%v in=%.0f out=%.0f lost=%d began=%s %q awaits=%q", r.Status, r.Verdict.Cause, r.Verdict.Scaling,
		r.Lag.Records.Value, r.Lag.Behind.Value.Round(second),
		r.Rates.Input.Value, r.Rates.Processing.Or(-1), r.Lag.Lost.Value, began, summaryOf(r), r.Drain.Awaits.String())
}

func play(t *testing.T, c timeline, fleet bool, see func(*sim)) {
	s := newSim(t)
	s.fleet = fleet
	step := c.stage(s)
	interval, surveyed := cmp.Or(s.settings.Interval, second), c.from
	for {
		if s.now == c.from {
			s.run(0)
			see(s)
		} else if s.now > c.from && (s.now-c.from)%interval == 0 {
			survey := s.now-surveyed >= 5*second
			if s.poll(survey); survey {
				surveyed = s.now
			}
			see(s)
			s.samples, s.ticks, s.reports = nil, nil, s.reports[max(len(s.reports)-7, 0):]
		}
		if s.now >= c.to {
			return
		}
		if s.advance(); step != nil {
			step()
		}
	}
}

func runTimelines(t *testing.T, cases []timeline) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			type fault struct {
				first, last time.Duration
				count       int
				detail      string
			}
			faults, order := map[string]*fault{}, []string{}
			note := func(what string, at time.Duration, detail func() string) {
				if faults[what] == nil {
					faults[what], order = &fault{first: at, detail: detail()}, append(order, what)
				}
				faults[what].last = at
				faults[what].count++
			}
			statuses := map[time.Duration]Status{}
			play(t, c, false, func(s *sim) {
				r := s.last()
				statuses[s.now] = r.Status
				for _, check := range c.checks {
					if what := check(s.now, r); what != "" {
						note(what, s.now, func() string { return describe(r) })
					}
				}
			})
			if c.list {
				agreed := c.from
				play(t, c, true, func(s *sim) {
					lines := s.model.Overview().Subjects
					i := slices.IndexFunc(lines, func(l Summary) bool { return l.Subject.Group == "g" })
					if i < 0 || lines[i].Status == statuses[s.now] {
						agreed = s.now
					} else if s.now-agreed > max(15*second, s.settings.Interval) {
						note(fmt.Sprint("list ", lines[i].Status, ", screen ", statuses[s.now], " for over 15 s"), s.now, func() string { return "" })
					}
				})
			}
			for _, what := range order {
				f := faults[what]
				t.Errorf("%s: %d ticks, %v to %v: %s", what, f.count, f.first, f.last, f.detail)
			}
		})
	}
}
