// Package output writes Reports and snapshots as plain text, JSON and CSV. Scripts rely on the
// JSON fields and CSV columns: they are only ever added to.
package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/text"
)

const schema = 1

type (
	count   = opt.Opt[int64]
	measure = opt.Opt[float64]
	word    = opt.Opt[string]
)

type checkJSON struct {
	Schema     int             `json:"schema"`
	Time       string          `json:"time"`
	Group      word            `json:"group"`
	Status     string          `json:"status"`
	Settled    bool            `json:"settled"`
	Lag        lagJSON         `json:"lag"`
	Rates      ratesJSON       `json:"rates"`
	Questions  questionsJSON   `json:"questions"`
	Verdict    verdictJSON     `json:"verdict"`
	Drain      drainJSON       `json:"drain"`
	Sizing     sizingJSON      `json:"parallelism"`
	Alerts     []alertJSON     `json:"alerts"`
	Job        *jobJSON        `json:"job"`
	Partitions []partitionJSON `json:"partitions"`
	Events     []eventJSON     `json:"events"`
	Notes      []string        `json:"notes"`
	Problems   []string        `json:"problems"`
}

type lagJSON struct {
	Records           count        `json:"records"`
	Max               count        `json:"max"`
	P95               count        `json:"p95"`
	AtMost            bool         `json:"at_most"`
	Bytes             count        `json:"bytes"`
	Behind            measure      `json:"behind_seconds"`
	BehindAtLeast     measure      `json:"behind_at_least_seconds"`
	Wait              measure      `json:"wait_seconds"`
	HeldBack          count        `json:"held_back"`
	Lost              count        `json:"lost_records"`
	LossRate          measure      `json:"loss_rate"`
	UntilLoss         measure      `json:"until_loss_seconds"`
	Replay            count        `json:"replay_records"`
	UnknownPartitions int          `json:"unknown_partitions"`
	Growth            measure      `json:"growth"`
	Shape             report.Shape `json:"shape"`
	Began             word         `json:"began"`
}

type ratesJSON struct {
	Input      measure `json:"input"`
	Processing measure `json:"processing"`
	Normal     measure `json:"normal_input"`
	Capacity   measure `json:"capacity"`
	Onset      word    `json:"onset"`
}

type questionsJSON struct {
	Source    questionJSON `json:"source"`
	Sink      questionJSON `json:"sink"`
	Skew      questionJSON `json:"skew"`
	Resources questionJSON `json:"resources"`
}

type questionJSON struct {
	Answer   string `json:"answer"`
	Evidence string `json:"evidence"`
}

type verdictJSON struct {
	Cause   report.Cause   `json:"cause"`
	Also    []report.Cause `json:"also"`
	Scaling report.Scaling `json:"scaling"`
	Summary string         `json:"summary"`
	Actions []string       `json:"actions"`
}

type partitionJSON struct {
	Topic     string         `json:"topic"`
	Partition int32          `json:"partition"`
	Start     count          `json:"start"`
	End       count          `json:"end"`
	Position  count          `json:"position"`
	Lag       count          `json:"lag"`
	Owner     word           `json:"owner"`
	Leader    opt.Opt[int32] `json:"leader"`
	State     string         `json:"state"`
	Lost      count          `json:"lost"`
	HeldBack  count          `json:"held_back"`
	Behind    measure        `json:"behind_seconds"`
}

type eventJSON struct {
	Time string           `json:"time"`
	Kind report.EventKind `json:"kind"`
	Text string           `json:"text"`
}

// ReportJSON writes a Report as one JSON object.
func ReportJSON(w io.Writer, r *report.Report, style text.Style) error {
	return writeJSON(w, reportToJSON(r, style))
}

// ReportLine writes the same object on one line.
func ReportLine(w io.Writer, r *report.Report, style text.Style) error {
	return writeIndented(w, reportToJSON(r, style), "")
}

func reportToJSON(r *report.Report, style text.Style) checkJSON {
	question := func(q report.Question) questionJSON { return questionJSON{q.Answer.String(), style.Text(q.Evidence)} }
	out := checkJSON{
		Schema: schema, Time: timestamp(r.Time), Group: nonEmpty(masked(r.Group, style)), Status: r.Status.String(), Settled: r.Settled,
		Lag: lagJSON{
			Records: r.Lag.Records, Max: r.Lag.Max, P95: r.Lag.P95, AtMost: r.Lag.AtMost, Bytes: r.Lag.Bytes,
			Behind: inSeconds(r.Lag.Behind), BehindAtLeast: inSeconds(r.Lag.BehindAtLeast), Wait: inSeconds(r.Lag.Wait),
			HeldBack: r.Lag.HeldBack, Lost: r.Lag.Lost, UntilLoss: inSeconds(r.Lag.UntilLoss), Replay: r.Lag.Replay,
			UnknownPartitions: r.Lag.UnknownPartitions, Growth: rounded(r.Lag.Growth), Shape: r.Lag.Shape,
			LossRate: rounded(r.Lag.LossRate), Began: word{Value: timestamp(r.Lag.Began.Value), Known: r.Lag.Began.Known},
		},
		Rates: ratesJSON{
			Input: rounded(r.Rates.Input), Processing: rounded(r.Rates.Processing),
			Normal: rounded(r.Rates.Normal), Capacity: rounded(r.Rates.Capacity),
			Onset: word{Value: timestamp(r.Rates.Onset.Value), Known: r.Rates.Onset.Known},
		},
		Questions: questionsJSON{
			question(r.Questions.Source), question(r.Questions.Sink), question(r.Questions.Skew), question(r.Questions.Resources),
		},
		Verdict: verdictJSON{
			Cause: r.Verdict.Cause, Also: append([]report.Cause{}, r.Verdict.Also...), Scaling: r.Verdict.Scaling,
			Summary: style.Text(r.Verdict.Summary) + " " + style.Text(r.Verdict.Advice), Actions: sentences(r.Verdict.Actions, style),
		},
		Drain:      drainToJSON(r.Drain, r.Time, style),
		Sizing:     sizingJSON{r.Sizing.Current, r.Sizing.Recommended, r.Sizing.Resize, style.Text(r.Sizing.Reason)},
		Alerts:     alertsToJSON(r.Alerts, style),
		Job:        jobToJSON(r.Job, style),
		Partitions: partitionsToJSON(r.Partitions, style),
		Events:     []eventJSON{},
		Notes:      sentences(r.Notes, style),
		Problems:   sentences(r.Problems, style),
	}
	for _, e := range r.Events {
		out.Events = append(out.Events, eventJSON{timestamp(e.Time), e.Kind, style.Text(e.Text)})
	}
	return out
}

func drainWord(state report.DrainState) string {
	return [...]string{"unknown", "caught_up", "draining", "not_draining"}[state]
}

func partitionsToJSON(partitions []report.Partition, style text.Style) []partitionJSON {
	out := make([]partitionJSON, len(partitions))
	for i, p := range partitions {
		out[i] = partitionJSON{
			Topic: masked(p.Topic, style), Partition: p.Partition, Start: p.Start, End: p.End, Position: p.Position, Lag: p.Lag,
			Owner: nonEmpty(masked(p.Owner, style)), Leader: p.Leader, State: p.State.String(), Lost: p.Lost, HeldBack: p.HeldBack,
			Behind: inSeconds(p.Behind),
		}
	}
	return out
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// masked leaves a name exact unless the Style masks it: JSON has escapes of its own.
func masked(name string, style text.Style) string {
	if style.Mask == nil || name == "" {
		return name
	}
	return style.Mask(text.SpanName, name)
}

func nonEmpty(s string) word { return word{Value: s, Known: s != ""} }

func rounded(m measure) measure {
	m.Value = math.Round(m.Value*1000)/1000 + 0 // Adding 0 turns -0 into 0.
	return m
}

func inSeconds(d opt.Opt[time.Duration]) measure {
	return rounded(measure{Value: d.Value.Seconds(), Known: d.Known})
}

func sentences(texts []text.Text, style text.Style) []string {
	out := make([]string, len(texts))
	for i, text := range texts {
		out[i] = style.Text(text)
	}
	return out
}

type jsonDocument interface {
	checkJSON | planJSON | waitJSON | doctorJSON | string
}

func writeJSON[D jsonDocument](w io.Writer, document D) error {
	return writeIndented(w, document, "  ")
}

// writeIndented keeps names exact, and escapes what encoding/json leaves in that a terminal would
// obey. With no indent it writes one line.
func writeIndented[D jsonDocument](w io.Writer, document D, indent string) error {
	var encoded, safe bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsPrint(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(w)
	return err
}
