package view

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/incident"
	"github.com/whylag/whylag/tui/internal/ink"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// fill sets every field at random. It goes by reflection, so a field added to the model is covered.
func fill(r *rand.Rand, v reflect.Value) {
	enums := map[reflect.Type]uint64{
		reflect.TypeFor[model.Status](): 4, reflect.TypeFor[model.Answer](): 3, reflect.TypeFor[model.DrainState](): 4,
		reflect.TypeFor[model.PartitionState](): 5, reflect.TypeFor[model.SourceState](): 5,
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(r.IntN(3) > 0)
	case reflect.Uint8:
		v.SetUint(r.Uint64N(max(enums[v.Type()], 1)))
	case reflect.Int, reflect.Int32, reflect.Int64:
		v.SetInt(pick(r, 0, 1, -1, r.Int64N(100), r.Int64N(1e10), r.Int64N(1e13), math.MaxInt64, math.MinInt64))
	case reflect.Float64:
		v.SetFloat(pick(r, 0, r.Float64(), r.Float64(), r.Float64()*1e5, -3, 5e-324, math.MaxFloat64, math.NaN(), math.Inf(1), math.Inf(-1)))
	case reflect.String:
		v.SetString(pick(r, "", "orders", "orders", "RUNNING", "\x1b[2J\x1b]0;x\a\r\n\t", "注文イベント処理", "👩‍👩‍👧 🇩🇪", "\ufe0f\u0301e",
			"\u202eevil\xff", "\u093f\u20e3क्षि\u0d4e", "🏽1\ufe0f\u20e3🇩", "   ", strings.Repeat("Calc(select=[a, b]) -> ", 12), strings.Repeat("界", 150)))
	case reflect.Pointer:
		if r.IntN(4) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			fill(r, v.Elem())
		}
	case reflect.Slice:
		n := pick(r, 0, 1, 2, 3, 3, 5, 25)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(r, v.Index(i))
		}
	case reflect.Struct:
		fillStruct(r, v)
	default:
		panic("no random value for " + v.Type().String())
	}
}

func fillStruct(r *rand.Rand, v reflect.Value) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		ago := time.Duration(r.Int64N(int64(pick(r, time.Second, time.Minute, 9*time.Hour))))
		v.Set(reflect.ValueOf(pick(r, incident.Now(), incident.Now().Add(-ago), incident.Now().Add(-ago), incident.Now().Add(ago), time.Time{})))
		return
	}
	for i := range v.NumField() {
		fill(r, v.Field(i))
	}
	if span, ok := reflect.TypeAssert[*model.Span](v.Addr()); ok {
		// Only names and hosts are untrusted. The words are the model's own.
		if span.Kind = model.SpanKind(r.IntN(int(model.SpanTime) + 1)); span.Kind == model.SpanWords {
			span.String = " is far behind "
		}
	}
}

func TestAnyReportFitsAnyScreen(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		var report model.Report
		var overview model.Overview
		fill(r, reflect.ValueOf(&report).Elem())
		fill(r, reflect.ValueOf(&overview).Elem())
		if seed%3 == 0 { // Random times seldom make a history that a chart can show.
			spike := incident.Spike()
			report.Time, report.Started, report.History = spike.Time, spike.Started, append(spike.History, report.History...)
		}
		for _, size := range [][2]int{{r.IntN(30), r.IntN(30)}, {r.IntN(100), r.IntN(30)}, {r.IntN(300), r.IntN(80)}} {
			s := screen(size[0], size[1])
			s.Style.ASCII, s.Label = r.IntN(2) == 0, pick(r, "", "REPLAY")
			t.Run(fmt.Sprintf("seed %d at %dx%d", seed, s.Width, s.Height), func(t *testing.T) {
				requireFits(t, s, s.Monitor(Monitor{Report: &report, Paused: model.Opt[time.Duration]{Known: r.IntN(2) == 0}}))
				requireFits(t, s, s.Monitor(Monitor{Report: &report, Zoom: Pane(1 + r.IntN(int(PaneDetails))), Scroll: r.IntN(50)}))
				requireFits(t, s, s.List(List{Overview: &overview, Rows: overview.Subjects, Cursor: r.IntN(max(len(overview.Subjects), 1)), Filter: report.Group}))
				requireFits(t, s, s.Waiting(Waiting{Subject: model.Some(report.Subject), Overview: &overview}))
			})
		}
	}
}

func TestEverySmallSizeFits(t *testing.T) {
	report := incident.HotPartition()
	report.Job, report.History = incident.Spike().Job, report.History[len(report.History)-20:]
	for width := range 82 {
		for _, height := range []int{0, 1, 2, 3, 5, 8, 13, 17, 24} {
			s := screen(width, height)
			requireFits(t, s, s.Monitor(Monitor{Report: report, Zoom: Pane(width % 2 * (width % 9))}))
			requireFits(t, s, s.Help(s.Hints, width))
		}
	}
}

func requireFits(t *testing.T, s Screen, picture Picture) {
	t.Helper()
	require.LessOrEqual(t, len(picture.Lines), s.Height)
	for _, line := range picture.Lines {
		require.LessOrEqual(t, line.Width(), s.Width, "%q", line)
		require.False(t, strings.ContainsFunc(line.String(), func(r rune) bool { return !unicode.IsPrint(r) }), "%q", line)
	}
	for row := range strings.SplitSeq(ink.NewPainter(termenv.ANSI256, ink.Standard, s.Style.ASCII).Paint(picture.Lines), "\n") {
		require.LessOrEqual(t, ansi.StringWidth(row), s.Width, "%q", row)
		if s.Style.ASCII {
			require.False(t, strings.ContainsFunc(row, func(r rune) bool { return r > unicode.MaxASCII }), "%q", row)
		}
	}
}
