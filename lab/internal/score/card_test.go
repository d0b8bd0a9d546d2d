package score

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/lab/internal/trial"
	"github.com/whylag/whylag/model"
)

func rightAt(second int) Outcome {
	return judge(cold(slowSink), []moment{said(second, model.CauseSlowSink, model.ScalingWasted)})
}

func missed() Outcome {
	verdict := said(5, model.CauseSlowDependency, model.ScalingUnknown)
	verdict.verdict.Summary = model.Text{{String: "Enrich waits on something outside."}}
	return judge(cold(slowSink), []moment{verdict})
}

func TestMissesCannotLowerTheMedian(t *testing.T) {
	withFlink := rightAt(44)
	withFlink.Flink = "2.2"
	card := Card{Outcomes: []Outcome{rightAt(30), missed(), rightAt(10), missed(), rightAt(20), withFlink}}
	require.Equal(t, "median 30s, at most never, over 5 runs (2 never; the others at most 30s)", card.Outcomes.timing(false).String())
	require.Equal(t, "median 44s, at most 44s, over 1 runs", card.Outcomes.timing(true).String())
}

func TestTheTargetIsNineteenInTwenty(t *testing.T) {
	card := Card{Outcomes: append(slices.Repeat([]Outcome{rightAt(10)}, 19), missed())}
	require.Empty(t, card.Shortfalls())
	card.Outcomes = card.Outcomes[1:]
	require.Equal(t, []string{"the right cause in under 95% of runs"}, card.Shortfalls())
	require.NotEmpty(t, Card{}.Shortfalls(), "no runs are no success")
}

func TestTheReportShowsMissesAndFailuresToStage(t *testing.T) {
	card := NewCard([]Attempt{{Problem: "did not see GC\nand a log", stem: "/scores/memory-job.1"}})
	card.Outcomes = []Outcome{rightAt(10), missed()}
	report := card.String()
	require.Contains(t, report, "memory-job.1 was not staged: did not see GC\n")
	require.Regexp(t, `slow_sink +2 +1 +slow_dependency 1`, report)
	require.Contains(t, report, "wrong cause: slow_dependency, unknown: Enrich waits on something outside.")
	require.Contains(t, report, "3 attempts: 2 scored, 1 not staged")
}

func TestResumingRepeatsOnlyWhatWasNotRecorded(t *testing.T) {
	dir, trials := t.TempDir(), trial.All()[:3]
	store := func(of trial.Trial, seed string, finished bool) string {
		attempt, err := newAttempt(dir, of, seed, of.Plan(seed))
		require.NoError(t, err)
		if finished {
			attempt.Problem = ""
			require.NoError(t, attempt.save())
		}
		return attempt.Name()
	}
	store(trials[0], "abc", true)
	store(trials[1], "abc", false)
	store(trials[2], "another seed", true)

	attempts, err := Attempts(dir)
	require.NoError(t, err)
	remaining := Remaining(trials, "abc", attempts)
	require.Len(t, remaining, 2)
	require.Equal(t, trials[1].Name, remaining[0].Name)
	require.Equal(t, trials[1].Name+".2", store(trials[1], "abc", true), "the interrupted attempt is kept")
}

func TestAdviceIsUpheldOnlyIfThroughputAgrees(t *testing.T) {
	upheld := func(scaling model.Scaling, after float64) bool {
		return Experiment{Verdict: model.Verdict{Scaling: scaling}, Before: 100, After: after}.Upheld()
	}
	require.True(t, upheld(model.ScalingHelps, 190))
	require.True(t, upheld(model.ScalingLikely, 190))
	require.True(t, upheld(model.ScalingWasted, 108))
	require.True(t, upheld(model.ScalingUnknown, 100))
	require.False(t, upheld(model.ScalingLikely, 108))
	require.False(t, upheld(model.ScalingWasted, 190))
	require.False(t, upheld(model.ScalingUnknown, 190))
	require.False(t, Experiment{Problem: "not staged", Before: 100}.Upheld())
}

func TestWhereScalingIsHiddenTheAdviceIsUnknownAndTheLabelIsTested(t *testing.T) {
	upheld := func(truth, said model.Scaling, after float64) bool {
		label := trial.Label{Scaling: truth, ScalingHidden: true}
		return Experiment{Label: label, Verdict: model.Verdict{Scaling: said}, Before: 100, After: after}.Upheld()
	}
	require.True(t, upheld(model.ScalingHelps, model.ScalingUnknown, 190))
	require.True(t, upheld(model.ScalingWasted, model.ScalingUnknown, 100))
	require.False(t, upheld(model.ScalingHelps, model.ScalingLikely, 190), "a lucky guess")
	require.False(t, upheld(model.ScalingWasted, model.ScalingUnknown, 190), "a wrong label")
}
