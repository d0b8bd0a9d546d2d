package session

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/whylag/whylag/internal/advice"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/report"
	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

func TestAFailedStartGivesASureFixInPlaceOfTheFlag(t *testing.T) {
	source := Source{
		Name:    "Kafka",
		Flag:    "-b",
		Health:  func(all report.Sources) report.Source { return all.Kafka },
		Contact: func(s sample.Sample) (*sample.Failure, bool) { return s.Topology.Failure, true },
	}
	guess := advice.New("closed", "try TLS").Failure(sample.FailureUnreachable, "")
	guess.Code = sample.CodeSilentClose
	for want, failure := range map[string]*sample.Failure{
		"cannot read Kafka: refused; log in":            advice.New("refused", "log in").Failure(sample.FailureUnreachable, ""),
		"cannot read Kafka (one; two): check -b":        advice.Plain("one; two").Failure(sample.FailureUnreachable, ""),
		"cannot read Kafka (closed; try TLS): check -b": guess,
	} {
		c := newContacts([]Source{source})
		c.observe(sample.Sample{Topology: &sample.Topology{Failure: failure}, Tick: true})
		health := report.Sources{Kafka: report.Source{State: report.SourceDown, Problem: failure.Text()}}
		assert.EqualError(t, c.noAnswer(health, text.Style{}), want)

		health.Kafka.Age = opt.Some(time.Second)
		assert.NoError(t, c.noAnswer(health, text.Style{}), "it has answered before")
	}
}
