package view

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muesli/termenv"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/tui/internal/incident"
	"github.com/whylag/whylag/tui/internal/ink"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

func screen(width, height int) Screen {
	return Screen{Width: width, Height: height, Hints: []Hint{{"1-7", "zoom"}, {"?", "help"}, {"q", "quit"}}}
}

func plain(s Screen, picture Picture) string {
	return ink.NewPainter(termenv.Ascii, ink.Standard, s.Style.ASCII).Paint(picture.Lines)
}

func TestGoldenScreens(t *testing.T) {
	monitor := func(report *model.Report, zoom Pane) func(Screen) Picture {
		return func(s Screen) Picture { return s.Monitor(Monitor{Report: report, Zoom: zoom}) }
	}
	ascii := screen(80, 24)
	ascii.Style.ASCII, ascii.Label = true, "REPLAY"
	fleet := incident.Fleet()
	for name, c := range map[string]struct {
		screen Screen
		draw   func(Screen) Picture
	}{
		"healthy-80x24":        {screen(80, 24), monitor(incident.Healthy(), 0)},
		"spike-80x24":          {screen(80, 24), monitor(incident.Spike(), 0)},
		"spike-200x50":         {screen(200, 50), monitor(incident.Spike(), 0)},
		"spike-44x12":          {screen(44, 12), monitor(incident.Spike(), 0)},
		"spike-ascii":          {ascii, monitor(incident.Spike(), 0)},
		"slow-sink-80x24":      {screen(80, 24), monitor(incident.SlowSink(), 0)},
		"slow-sink-120x40":     {screen(120, 40), monitor(incident.SlowSink(), 0)},
		"hot-partition-80x24":  {screen(80, 24), monitor(incident.HotPartition(), 0)},
		"hot-partition-120x40": {screen(120, 40), monitor(incident.HotPartition(), 0)},
		"starting-80x24":       {screen(80, 24), monitor(incident.Starting(), 0)},
		"zoom-rates":           {screen(80, 24), monitor(incident.Spike(), PaneRates)},
		"zoom-partitions":      {screen(80, 24), monitor(incident.HotPartition(), PanePartitions)},
		"zoom-flink":           {screen(80, 30), monitor(incident.Spike(), PaneFlink)},
		"details":              {screen(80, 50), monitor(incident.HotPartition(), PaneDetails)},
		"list": {screen(80, 12), func(s Screen) Picture {
			return s.List(List{Overview: fleet, Rows: fleet.Subjects, Cursor: 1})
		}},
		"waiting": {screen(80, 6), func(s Screen) Picture {
			return s.Waiting(Waiting{Subject: model.Some(model.Subject{Group: "billing"}), Elapsed: 2 * time.Second})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := plain(c.screen, c.draw(c.screen))+"\n", filepath.Join("testdata", name+".txt")
			if *update {
				require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, string(want), got, "if the change is meant, run go test ./tui/internal/view -update")
		})
	}
}
