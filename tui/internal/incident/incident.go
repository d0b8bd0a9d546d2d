// Package incident holds made-up Reports for the screen's tests. Nothing else imports it.
package incident

import (
	"fmt"
	"math"
	"time"

	"github.com/whylag/whylag/model"
)

// Now is the time of every Report here.
func Now() time.Time { return time.Date(2026, 12, 25, 14, 32, 7, 0, time.UTC) }

// Words is a sentence with no names in it.
func Words(sentence string) model.Text { return model.Text{{String: sentence}} }

func answer(a model.Answer, evidence string) model.Question {
	return model.Question{Answer: a, Evidence: Words(evidence)}
}

// Healthy is a Flink job that keeps up, watched for 12 minutes.
func Healthy() *model.Report {
	r := &model.Report{
		Time: Now(), Started: Now().Add(-12 * time.Minute),
		Subject: model.Subject{Group: "orders-enricher"}, Group: "orders-enricher", GroupState: "Empty",
		SLO: time.Minute, Status: model.StatusOK, Settled: true,
		Verdict: model.Verdict{
			Cause: model.CauseHealthy, Scaling: model.ScalingNotNeeded,
			Summary: Words("Processing keeps up with 5.0k/s of input."),
			Advice:  Words("There is room for 1.9 times the input."),
		},
		Questions: model.Questions{
			Source:    answer(model.AnswerGreen, "5.0k/s; normal for this hour is 5.0k/s"),
			Sink:      answer(model.AnswerGreen, "Sink: Warehouse 22% busy, holding nothing back"),
			Skew:      answer(model.AnswerGreen, "hottest partition 1.1 times the median"),
			Resources: answer(model.AnswerGreen, "CPU 65%, GC 1%, heap 48%; network not measured"),
		},
		Lag: model.Lag{
			Records: model.Some[int64](420), Max: model.Some[int64](60), P95: model.Some[int64](58),
			Bytes: model.Some[int64](210_000), HeldBack: model.Some[int64](0), Lost: model.Some[int64](0),
			Replay: model.Some[int64](200_000), Behind: model.Some(200 * time.Millisecond),
			Wait: model.Some(100 * time.Millisecond), Growth: model.Some(0.0), Shape: model.ShapeFlat,
		},
		Rates: model.Rates{Input: model.Some(5000.0), Processing: model.Some(5000.0), Normal: model.Some(5000.0), Capacity: model.Some(9375.0)},
		Drain: model.Drain{State: model.DrainCaughtUp},
		Job: &model.Job{
			ID: "8f14e45fceea167a5a36dedd4bea2543", Name: "enrich-orders", State: "RUNNING", Age: model.Some(2 * time.Second),
			Operators: []model.Operator{
				operator("Source: orders", 5000, 0, .05, .05, .05, .05),
				operator("Enrich", 5000, 0, .55, .52, .5, .53),
				operator("Sink: Warehouse", 5000, 0, .22, .22, .22, .22),
			},
			Workers: []model.Worker{{
				ID: "10.0.3.7:40211-5be1c2", CoresUsed: model.Some(2.6), CoreLimit: model.Some(4.0), GC: model.Some(.01), Heap: model.Some(.48),
			}},
			WatermarkDelay: model.Some(2 * time.Second), Latency: model.Some(time.Second), LatencyP95: model.Some(3 * time.Second),
			Checkpoints: model.Checkpoints{
				Interval: model.Some(time.Minute), Age: model.Some(40 * time.Second), Duration: model.Some(1200 * time.Millisecond),
				StateBytes: model.Some[int64](2_100_000_000), Failed: model.Some[int64](0),
			},
		},
		Partitions: Partitions("orders", 12, 35, 200*time.Millisecond),
		Sources: model.Sources{
			Kafka: model.Source{State: model.SourceOK, Age: model.Some(time.Duration(0))},
			Flink: model.Source{State: model.SourceOK, Age: model.Some(time.Second)},
		},
	}
	r.History = history(r, func(time.Time) float64 { return 5000 })
	r.Steps = Steps(r)
	return r
}

// Trend runs evenly from one value to another, over two minutes.
func Trend(from, to float64) model.Trend {
	trend := model.Trend{Every: 5 * time.Second}
	for i := range 24 {
		trend.Values = append(trend.Values, model.Some(from+(to-from)*float64(i)/23))
	}
	return trend
}

// Steps has each partition fall steadily behind, from nothing when watching began to where it is now.
func Steps(r *model.Report) []model.Step {
	const count = 24
	span := r.Time.Sub(r.Started) / count
	steps := make([]model.Step, count)
	for i := range steps {
		steps[i] = model.Step{Time: r.Started.Add(span * time.Duration(i+1)), Span: span}
		for _, p := range r.Partitions {
			p.Behind.Value, p.Lag.Value = p.Behind.Value/count*time.Duration(i+1), p.Lag.Value*int64(i+1)/count
			steps[i].Partitions = append(steps[i].Partitions, model.NewPartitionStep(p))
		}
	}
	return steps
}

// Partitions makes a topic whose live partitions are all about as far behind.
func Partitions(topic string, n int, lag int64, behind time.Duration) []model.Partition {
	partitions := make([]model.Partition, n)
	for i := range partitions {
		own := lag + lag*int64(i*7%5)/100
		partitions[i] = model.Partition{
			Topic: topic, Partition: int32(i), State: model.PartitionLive, Leader: model.Some(int32(i%3 + 1)),
			Owner: fmt.Sprintf("subtask %d", i%4),
			Start: model.Some[int64](0), End: model.Some(40_000_000 + own), Position: model.Some[int64](40_000_000),
			Lag: model.Some(own), Lost: model.Some[int64](0), HeldBack: model.Some[int64](0),
			Behind: model.Some(behind), Input: model.Some(417.0), Processing: model.Some(417.0),
		}
	}
	return partitions
}

func operator(name string, records, backpressured float64, busy ...float64) model.Operator {
	o := model.Operator{Name: name, Parallelism: len(busy)}
	mean := 0.0
	for i, share := range busy {
		mean += share / float64(len(busy))
		o.Subtasks = append(o.Subtasks, model.Subtask{Index: i, Running: true, Host: "10.0.3.7", Load: model.Load{
			Busy: model.Some(share), Backpressured: model.Some(backpressured), Records: model.Some(records / float64(len(busy))),
		}})
	}
	o.Load = model.Load{Busy: model.Some(mean), Backpressured: model.Some(backpressured), Records: model.Some(records)}
	return o
}

// history is six hours of rebuilt input, then a point a second that ends at the Report's figures.
func history(r *model.Report, input func(time.Time) float64) []model.Point {
	ripple := func(at time.Time, value float64) model.Opt[float64] {
		return model.Some(math.Round(value * (1 + 0.03*math.Sin(float64(at.Unix()%100_000)/7))))
	}
	var points []model.Point
	for at := r.Started.Add(-6 * time.Hour); !at.After(r.Started); at = at.Add(time.Minute) {
		points = append(points, model.Point{Time: at, Span: time.Minute, Input: ripple(at, input(at))})
	}
	for at := r.Started.Add(time.Second); !at.After(r.Time); at = at.Add(time.Second) {
		lag := float64(r.Lag.Records.Value) - r.Lag.Growth.Value*r.Time.Sub(at).Seconds()
		points = append(points, model.Point{
			Time: at, Span: time.Second, Input: ripple(at, input(at)),
			Processing: ripple(at.Add(9*time.Second), r.Rates.Processing.Value), Lag: model.Some(max(lag, 0)),
		})
	}
	return points
}
