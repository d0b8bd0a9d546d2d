package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/sample"
)

var start = time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)

func TestAnotherSubjectsReportIsNeverShown(t *testing.T) {
	m := New()
	changed := m.Changed()
	report := m.Apply(sample.Sample{Wall: start, Tick: true, Focus: &sample.Focus{Watched: []sample.Subject{{Group: "a"}}}})
	require.Same(t, report, m.Report())
	<-changed

	m.Show(sample.Focus{Watched: []sample.Subject{{Group: "b"}}})
	assert.Nil(t, m.Apply(sample.Sample{Wall: start, Tick: true}), "the model has not heard of the change yet")
	assert.Nil(t, m.Report())
	assert.Nil(t, m.ReportAt(start))
}
