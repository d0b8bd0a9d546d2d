package incident

import (
	"slices"
	"time"

	"github.com/whylag/whylag/model"
)

// Spike is input at three times normal for four hours, watched for the last two minutes.
func Spike() *model.Report {
	r := Healthy()
	onset := r.Time.Add(-4 * time.Hour)
	r.Started, r.Status = r.Time.Add(-2*time.Minute), model.StatusCritical
	r.Verdict = model.Verdict{
		Cause: model.CauseSourceSpike, Scaling: model.ScalingHelps,
		Summary: Words("Input has been 3 times normal since 10:32 UTC."),
		Advice:  Words("Go from 4 to 12 subtasks to drain in about 2h, or wait for the spike to end."),
		Actions: []model.Text{
			Words("Ask the producer's owners whether this is a campaign, a dump or a replay."),
			Words("Raise the parallelism of Enrich from 4 to 12."),
		},
	}
	r.Questions.Source = answer(model.AnswerRed, "15.0k/s; normal for this hour is 5.0k/s")
	r.Questions.Source.Threshold, r.Questions.Source.Actions = Words("Input is 1.5 times normal or more."), r.Verdict.Actions[:1]
	r.Questions.Source.Gauge = model.Gauge{Label: "input against normal", Kind: model.SpanRatio, Limit: 1.5, Trend: Trend(1, 3)}
	fallBehind(r, 81_000_000, 90*time.Minute, 15_000, 9375)
	r.Lag.UntilLoss, r.Rates.Onset = model.Some(22*time.Hour), model.Some(onset)
	r.Job.Operators = []model.Operator{
		operator("Source: orders", 9375, .91, .09, .09, .09, .09),
		operator("Enrich", 9375, 0, 1, 1, 1, 1),
		operator("Sink: Warehouse", 9375, 0, .22, .22, .22, .22),
	}
	r.Job.Operators[1].Bottleneck = true
	r.Events = []model.Event{
		{Time: onset, Kind: model.EventOnset, Text: Words("Input rose from 5.0k/s to 15.0k/s.")},
		{Time: r.Started.Add(5 * time.Second), Kind: model.EventVerdict, Text: Words("The cause is now source spike.")},
	}
	r.History = history(r, func(at time.Time) float64 {
		if at.After(onset) {
			return 15_000
		}
		return 5000
	})
	return r
}

func fallBehind(r *model.Report, lag int64, behind time.Duration, input, processing float64) {
	r.Rates.Input, r.Rates.Processing = model.Some(input), model.Some(processing)
	r.Lag.Records, r.Lag.Bytes = model.Some(lag), model.Some(lag*500)
	r.Lag.Max, r.Lag.P95 = model.Some(lag/11), model.Some(lag/12)
	r.Lag.Behind, r.Lag.Wait = model.Some(behind), model.Some(time.Duration(float64(lag)/processing)*time.Second)
	r.Lag.Growth, r.Lag.Shape, r.Drain.State = model.Some(input-processing), model.ShapeGrowing, model.DrainNever
	r.Job.WatermarkDelay, r.Job.Latency, r.Job.LatencyP95 = model.Some(behind), model.Some(behind), model.Some(behind)
	r.Partitions = Partitions("orders", 12, lag/12, behind)
	r.Steps = Steps(r)
	r.History = history(r, func(time.Time) float64 { return input })
}

// SlowSink has sentences as long as the model writes, and a restart that left a gap in the history.
func SlowSink() *model.Report {
	r := Healthy()
	r.Status = model.StatusCritical
	r.Verdict = model.Verdict{
		Cause: model.CauseSlowSink, Scaling: model.ScalingWasted, Also: []model.Cause{model.CauseRetentionRisk},
		Summary: Words("Sink: Warehouse takes 3.1k/s of the 5.0k/s that arrive, and holds back everything before it."),
		Advice:  Words("More subtasks would wait on the same sink: scale what it writes to, write in larger batches, or use async I/O."),
		Actions: []model.Text{
			Words("Look at the latency and the connection limit of the system behind Sink: Warehouse."),
			Words("Write in larger batches."), Words("Use async I/O."),
		},
	}
	r.Questions.Sink = answer(model.AnswerRed, "Sink: Warehouse is 99% busy and Enrich, which feeds it, is back-pressured 66% of the time")
	fallBehind(r, 1_100_000, 220*time.Second, 5000, 3100)
	r.Job.Operators = []model.Operator{
		operator("Source: orders", 3100, .95, .03, .03, .03, .03),
		operator("Enrich", 3100, .66, .33, .33, .33, .33),
		operator("Sink: Warehouse", 3100, 0, .99, .99, .99, .99),
	}
	r.Job.Operators[2].Bottleneck = true
	restart := r.Time.Add(-5 * time.Minute)
	r.Events = []model.Event{{Time: restart, Kind: model.EventRestart, Text: Words("The job restarted.")}}
	r.History = slices.DeleteFunc(r.History, func(p model.Point) bool {
		return p.Time.After(restart) && p.Time.Before(restart.Add(70*time.Second))
	})
	return r
}

// HotPartition is a plain consumer group on two topics, with one broker out of reach.
func HotPartition() *model.Report {
	r := Healthy()
	fallBehind(r, 2_400_000, 14*time.Minute, 7000, 5200)
	r.Job, r.Lag.Replay, r.Rates.Capacity = nil, model.Opt[int64]{}, model.Opt[float64]{}
	r.Group, r.GroupState, r.Status = "billing", "Stable", model.StatusCritical
	r.Lag.AtMost, r.Lag.UnknownPartitions, r.Lag.Shape = true, 3, model.ShapeOnePartition
	r.Verdict = model.Verdict{
		Cause: model.CauseHotPartition, Scaling: model.ScalingWasted,
		Summary: Words("payments/17 gets 21 times the median input."),
		Advice:  Words("One partition has one reader, however many there are."),
		Actions: []model.Text{Words("Find the key with whylag keys."), Words("Salt the key, or limit its rate at the producer.")},
	}
	r.Questions.Sink = answer(model.AnswerUnknown, "needs --flink")
	r.Questions.Skew = answer(model.AnswerRed, "payments/17 holds 98% of the lag")
	r.Questions.Resources = answer(model.AnswerUnknown, "needs --flink")
	r.Partitions = append(Partitions("payments", 48, 900, 2*time.Second), Partitions("refunds", 6, 10, time.Second)...)
	r.Partitions[17].Lag, r.Partitions[17].Behind = model.Some[int64](2_350_000), model.Some(14*time.Minute)
	r.Partitions[30].Behind = model.Some(40 * time.Second)
	r.Partitions[5].State, r.Partitions[8].State = model.PartitionStale, model.PartitionStale
	r.Partitions[53] = model.Partition{Topic: "refunds", Partition: 5, State: model.PartitionNoPosition}
	r.Steps = Steps(r)
	problem := Words("Broker 3 has not answered for 45s.")
	r.Sources = model.Sources{Kafka: model.Source{State: model.SourcePartial, Age: model.Some(time.Second), Problem: problem}}
	r.Problems, r.Notes = []model.Text{problem}, []model.Text{Words("refunds is compacted, so its lag is an upper bound.")}
	return r
}

// Draining is the spike once it has ended.
func Draining() *model.Report {
	r := Spike()
	fallBehind(r, 900_000, 3*time.Minute, 5000, 9375)
	r.Lag.Shape, r.Drain = model.ShapeFalling, model.Drain{State: model.DrainClosing, ETA: model.Some(206 * time.Second)}
	r.Questions, r.Rates.Onset, r.Events = Healthy().Questions, model.Opt[time.Time]{}, nil
	r.Verdict = model.Verdict{
		Cause: model.CauseDraining, Scaling: model.ScalingNotNeeded,
		Summary: Words("Every reader is closing its gap."), Advice: Words("The backlog will be gone in 3m26s."),
	}
	return r
}

// OffCourse is a drain that will miss its target, with an alert in each state.
func OffCourse() *model.Report {
	r := Draining()
	r.Drain.Earliest, r.Drain.Latest = model.Some(3*time.Minute), model.Some(4*time.Minute)
	r.Drain.Peak, r.Drain.Progress = model.Some[int64](1_500_000), model.Some(0.4)
	r.Plan = model.NewPlan(model.Workload{
		Backlog: 900_000, Input: 5000, Processing: model.Some(9375.0), Capacity: model.Some(9375.0), Normal: model.Some(5000.0),
		Parallelism: 4, Pieces: 12, Partitions: 12, FreeSlots: model.Some(2),
	}, model.Target{Below: 5000, Within: 2 * time.Minute, Restart: model.Some(20 * time.Second)})
	ago := func(d time.Duration) model.Opt[time.Time] { return model.Some(r.Time.Add(-d)) }
	r.Alerts = []model.Alert{
		{Name: model.AlertBehind, State: model.AlertFiring, Fired: ago(9 * time.Minute), Evidence: Words("3m behind, where the SLO is 60s")},
		{Name: model.AlertOffCourse, State: model.AlertPending, Began: ago(40 * time.Second).Value, Evidence: Words("lag will not be under 5.0k by 14:34 UTC")},
		{Name: model.AlertSlow, State: model.AlertResolved, Resolved: ago(time.Minute), PeakLag: r.Drain.Peak, DrainTime: model.Some(45 * time.Second)},
	}
	return r
}

// Starting is the first Report, before any source has answered.
func Starting() *model.Report {
	connecting := model.Source{State: model.SourceConnecting}
	return &model.Report{
		Time: Now(), Started: Now(), Subject: model.Subject{Group: "orders-enricher"}, SLO: time.Minute,
		Verdict: model.Verdict{Cause: model.CauseUnknown, Summary: Words("No source has answered yet.")},
		Sources: model.Sources{Kafka: connecting, Flink: connecting},
	}
}
