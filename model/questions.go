package model

import (
	"cmp"
	"slices"

	"github.com/whylag/whylag/model/internal/threads"
)

// answer is a Question as found at one tick. An unknown one is pending if watching will settle it.
type answer struct {
	Question
	pending bool
}

func red(evidence Text) answer {
	return answer{Question: Question{Answer: AnswerRed, Evidence: evidence}}
}
func green(evidence Text) answer {
	return answer{Question: Question{Answer: AnswerGreen, Evidence: evidence}}
}
func unknown(reason Text) answer  { return answer{Question: Question{Evidence: reason}} }
func notYet(reason string) answer { return answer{Question{Evidence: say(reason)}, true} }

func askSource(f *facts) answer {
	input := perSecond(f.rates.Input.Value)
	switch {
	case f.pendingFrozen:
		return unknown(say("the source is blocked, which hides its input; pass -b"))
	case f.blind() && !f.awaited:
		return unknown(say("input cannot be read"))
	case !f.rates.Input.Known:
		return notYet("measuring input")
	case !f.rates.Normal.Known && !f.rebuilt:
		return notYet("reading past input from the brokers")
	case !f.rates.Normal.Known:
		a := unknown(say("{}; too little history to know normal: pass --normal-rate", input))
		a.pending = f.judged && f.behind < f.floor() && f.watched < linkGrace+seenLevel
		return a
	}
	normal := perSecond(f.rates.Normal.Value)
	against := map[normalBasis]Text{
		normalGiven:   say("the normal given is {}", normal),
		normalByDays:  say("normal for this hour is {}", normal),
		normalByLevel: say("normal over {} was {}", lasting(f.span), normal),
	}[f.basis]
	switch {
	case f.spike:
		return red(say("{} is {}; {}", input, f.aboveNormal(), against))
	case slices.ContainsFunc(f.partitions, (*partitionFacts).lapsed) && !f.flinkAlone:
		return unknown(say("{} in the partitions that can be read", input))
	case f.endedSpike.Known:
		return green(say("{}; a spike to {} ended at {}", input, perSecond(f.endedSpike.Value.Rate), clock(f.now.wallAt(f.endedSpike.Value.To))))
	default:
		return green(say("{}; {}", input, against))
	}
}

// withoutLoads is the answer to a question that needs Flink's figures, while there are none.
func (f *facts) withoutLoads() answer {
	switch {
	case !f.settings.Flink:
		return unknown(say("Kafka cannot show it; pass --flink"))
	case f.awaited:
		return notYet("waiting for Flink's metrics")
	case f.unlinked && f.endedJobs == nil:
		return unknown(say("no Flink job commits for this group"))
	case f.endedJobs != nil:
		return unknown(say("the job is not running"))
	default:
		return unknown(say("Flink's metrics cannot be read"))
	}
}

// undecidedStrain says that an operator is saturated, and that it is too early to say what that means.
func (f *facts) undecidedStrain() bool {
	if f.bottleneck == nil {
		return false
	}
	return (f.strained() && f.bottleneck.dumping) || (!f.pendingFrozen && f.trend == trendUnknown) ||
		(f.trend == trendGrowing && !f.lagMatters())
}

func askSink(f *facts) answer {
	b := f.bottleneck
	switch {
	case !f.loaded:
		return f.withoutLoads()
	case f.undecidedStrain():
		return notYet("an operator is saturated; finding out why")
	case f.sinkLimits() && b.isSource():
		return red(say("the task is {} busy, waiting in {}", percent(b.hottest.Busy.Value), b.sinkName()))
	case f.sinkLimits():
		return red(say("{} busy, upstream {} blocked: {}", percent(b.hottest.Busy.Value), percent(b.upstream), named(b.op.Name)))
	case slowDependency(f) != nil:
		return red(say("{} is {} busy waiting on a service", named(b.op.Name), percent(b.hottest.Busy.Value)))
	case f.explained() && b.activity != threads.Computing && b.place == threads.Anywhere:
		return unknown(say("{} chains the sink to other work; no thread dump tells them apart", named(b.op.Name)))
	case f.waitsMidJob() && !f.rates.Normal.Known:
		return unknown(say("{} waits on a service; without a normal rate, whether it has slowed is unknown", named(b.op.Name)))
	}
	switch sink := f.busiestSink(); {
	case !sink.Busy.Known:
		return unknown(say("Flink gives no busy time for {}", named(sink.Name)))
	case sink.Bottleneck && f.strained():
		return green(say("{} is the limit, but not by waiting on its writes", named(sink.Name)))
	case sink.Bottleneck:
		return green(say("{} {} busy, and lag is not growing", named(sink.Name), percent(sink.Busy.Value)))
	default:
		return green(say("{} {} busy, holding nothing back", named(sink.Name), percent(sink.Busy.Value)))
	}
}

func askSkew(f *facts) answer {
	b, behind := f.bottleneck, f.skewedLag()
	switch {
	case hotKey(f) != nil:
		return red(say("{} takes {} its siblings' records", b.subtaskName(), times(b.recordsRatio())))
	case stuckPartition(f) != nil:
		return red(say("stuck: {}", partitionNames(f.stuck())))
	case hotPartition(f) != nil:
		hot, ratio := f.hottest(behind)
		return red(say("{} gets {} the median input", hot.name(), times(ratio)))
	case b != nil && slowMember(f) != nil:
		return red(say("{} {} busy, its siblings {}", b.subtaskName(), percent(b.hottest.Busy.Value), percent(b.othersBusy.Value)))
	case behind != nil:
		return red(say("{} of {} partitions fall behind: {}", exact(len(behind)), exact(len(f.live)), partitionNames(behind)))
	case f.awaited:
		return f.withoutLoads()
	case f.blind():
		return unknown(say("lag cannot be read"))
	case f.undecidedStrain(), !f.pendingFrozen && (!f.rates.Input.Known || !f.judged || (f.behind >= f.floor()/2 && f.trend == trendUnknown)):
		return notYet("measuring each reader's pace")
	case len(f.live) == 0:
		return green(say("no subtask stands out; partitions not measured"))
	case f.rates.Input.Value == 0:
		return green(say("no input, and no lag that sits in one place"))
	}
	_, ratio := f.hottest(f.live)
	evidence := say("hottest partition {} the median", times(ratio))
	if ratio >= hotInput {
		evidence = say("{}, and not behind the rest", evidence)
	}
	if f.lag.UnknownPartitions > 0 {
		evidence = say("{}; {} not measured", evidence, exact(f.lag.UnknownPartitions))
	}
	return green(evidence)
}

func askResources(f *facts) answer {
	if !f.loaded {
		return f.withoutLoads()
	}
	workers := slices.DeleteFunc(slices.Clone(f.job.Workers), func(w Worker) bool { return !w.CoresUsed.Known || !w.CoreLimit.Known })
	if len(workers) == 0 {
		return unknown(say("Flink gives no CPU time for the TaskManagers"))
	}
	cpu := slices.MaxFunc(workers, func(a, b Worker) int {
		return cmp.Compare(a.CoresUsed.Value/a.CoreLimit.Value, b.CoresUsed.Value/b.CoreLimit.Value)
	})
	gc := slices.MaxFunc(workers, func(a, b Worker) int { return cmp.Compare(a.GC.Value, b.GC.Value) })
	share := func(s Opt[float64]) Text {
		if s.Known {
			return percent(s.Value)
		}
		return say("?")
	}
	figures := say("CPU {}, GC {}, heap {}", percent(cpu.CoresUsed.Value/cpu.CoreLimit.Value), share(gc.GC), share(gc.Heap))
	switch b := f.bottleneck; {
	case gc.inGCTrouble():
		return red(say("{} on {}", figures, host(gc.ID)))
	case cpu.outOfCPU():
		return red(say("{}; the CPU limit is {}", figures, count(cpu.CoreLimit.Value)))
	case f.undecidedStrain():
		return notYet("an operator is saturated; finding out why")
	case cpuBound(f) != nil:
		return red(say("runnable subtasks get {} of a core each; {}", percent(b.coresEach.Value), figures))
	case networkBound(f) != nil:
		return red(say("the tasks are idle while lag grows: the network path; {}", figures))
	case f.explained() && b.activity == threads.Unknown && b.place != threads.InSink:
		return unknown(say("{}; a CPU quota cannot be ruled out: pass --cpu-limit", figures))
	case len(workers) < len(f.job.Workers):
		return unknown(say("{}; {} TaskManagers not measured", figures, exact(len(f.job.Workers)-len(workers))))
	default:
		return green(say("{}; network not measured", figures))
	}
}
