package model

import (
	"time"

	"github.com/whylag/whylag/model/sample"
	"github.com/whylag/whylag/model/text"
)

// addSinkWants looks through all groups for a moment now and then, and follows those that read the sink.
func (w *watch) addSinkWants(m *Model, wants *sample.Wants) {
	const moment = 3 * time.Second
	for _, topic := range m.settings.SinkTopics {
		wants.Kafka.AllGroups = wants.Kafka.AllGroups || m.now.Since(w.started.Elapsed)%searchEvery < max(moment, 2*m.settings.Interval)
		wants.Kafka.Groups = append(wants.Kafka.Groups, m.kafka.GroupsReading(topic)...)
	}
}

// sinkReaders points to where a backlog goes next.
func (m *Model) sinkReaders() []text.Text {
	var notes []text.Text
	for _, topic := range m.settings.SinkTopics {
		var readers []text.Text
		for _, name := range m.kafka.GroupsReading(topic) {
			lag := text.New("?")
			if records, ok := m.totalsOf(name, &buffers{}).Lag.Records.Get(); ok {
				lag = text.Count(records)
			}
			readers = append(readers, text.New("{} (lag {})", text.Name(name), lag))
		}
		if readers == nil {
			notes = append(notes, text.New("No group has been seen to read the sink topic {}.", text.Name(topic)))
		} else {
			notes = append(notes, text.New("The sink topic {} is read by {}; watch one with -g.",
				text.Name(topic), text.List(readers, text.MaxNames)))
		}
	}
	return notes
}
