package runbook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whylag/whylag/internal/output/subjects"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

func words(sentence string) text.Text { return text.Text{{Kind: text.SpanWords, String: sentence}} }
func named(name string) text.Text     { return text.Text{{Kind: text.SpanName, String: name}} }

func subjectText(r *report.Report) text.Text {
	switch name := subjects.Of(r); {
	case name.Job == "":
		return named(name.Group)
	case name.Group == "":
		return slices.Concat(words("job "), named(name.Job))
	default:
		return slices.Concat(named(name.Group), words(" (job "), named(name.Job), words(")"))
	}
}

func alertText(kind Kind, r *report.Report, c *course) text.Text {
	head := slices.Concat(words(fmt.Sprintf("%s %s on ", strings.ToUpper(string(kind)), c.Name)), subjectText(r))
	switch kind {
	case Firing:
		return slices.Concat(head, words(": "), sentence(c.Evidence), diagnosis(r, c.Evidence))
	case Resolved:
		return slices.Concat(head, words(summary(r, c)))
	default:
		return slices.Concat(head, words(": it is no longer followed, and was not seen to resolve."))
	}
}

func sentence(text text.Text) text.Text {
	if strings.HasSuffix(text.String(), ".") {
		return text
	}
	return slices.Concat(text, words("."))
}

func diagnosis(r *report.Report, evidence text.Text) text.Text {
	v := r.Verdict
	if v.Cause == report.CauseHealthy {
		return nil // The alert is about something that the causes do not cover, such as a watermark.
	}
	text := words(fmt.Sprintf(" Cause: %s. ", causes(v.Cause, v.Also)))
	if v.Summary.String() != evidence.String() {
		text = slices.Concat(text, v.Summary, words(" "))
	}
	// The advice to scale has a number that only keeps up, which would read as a rival to a Resize's.
	if r.Plan != nil && (v.Scaling == report.ScalingHelps || v.Scaling == report.ScalingLikely) {
		v.Advice = r.Plan.Workload.Caveat
	}
	text = slices.Concat(text, words(fmt.Sprintf("Scaling: %s.", v.Scaling)))
	if v.Advice == nil {
		return text
	}
	return slices.Concat(text, words(" "), v.Advice)
}

func causes(first report.Cause, also []report.Cause) string {
	text, joiner := string(first), ", with "
	for _, cause := range also {
		text = text + joiner + string(cause)
		joiner = " and "
	}
	return text
}

// summary leaves out what is unknown.
func summary(r *report.Report, c *course) string {
	var style text.Style
	var figures []string
	if lag, ok := c.PeakLag.Get(); ok {
		figures = append(figures, "peak lag "+style.Count(float64(lag))+" records")
	}
	if behind, ok := c.PeakBehind.Get(); ok {
		figures = append(figures, "at worst "+style.Duration(behind)+" behind")
	}
	if drain, ok := c.DrainTime.Get(); ok {
		figures = append(figures, "drain time "+style.Duration(drain))
	}
	text := " after " + style.Duration(c.Resolved.Value.Sub(c.Began))
	if len(figures) > 0 {
		text += ": " + strings.Join(figures, ", ")
	}
	text += "."
	if c.cause != "" {
		text += fmt.Sprintf(" The cause was %s.", causes(c.cause, c.also))
	}
	if now := r.Sizing.Current; now.Known && c.parallelism.Known && now != c.parallelism {
		text += fmt.Sprintf(" Parallelism went from %d to %d.", c.parallelism.Value, now.Value)
	}
	return text
}

func resizeText(r *report.Report) text.Text {
	s := r.Sizing
	return slices.Concat(words("RESIZE "), subjectText(r),
		words(fmt.Sprintf(": %d is recommended in place of %d. ", s.Recommended.Value, s.Current.Value)), s.Reason)
}

// failure tells of a command that failed on an Event. What it printed stays in the log, since it may
// hold the command's own secrets.
func (e Event) failure(err error) Event {
	e.text = slices.Concat(words("FAILED: the command "+err.Error()+". It was run for "), e.text)
	e.Kind = Failed
	e.ID += "-failed"
	e.Message = e.text.String()
	e.Recommended = opt.Opt[int]{}
	e.repeat = false
	return e
}
