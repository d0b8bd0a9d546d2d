package exporter

import (
	"cmp"
	"strconv"

	"github.com/whylag/whylag/model"
)

type partitionID struct {
	topic     string
	partition int32
}

// figure is one series about a partition, before it has labels.
type figure struct {
	partition  *model.Partition
	name, help string
	value      float64
	// ofLog says that it is the same for every group.
	ofLog bool
}

// partitionFigures leaves out the logs that have been written already.
func partitionFigures(r reading, logs map[partitionID]bool) []figure {
	var figures []figure
	for i := range r.partitions {
		p := &r.partitions[i]
		add := func(ofLog bool, name, help string, value model.Opt[float64]) {
			if value.Known {
				figures = append(figures, figure{p, name, help, value.Value, ofLog})
			}
		}
		if (p.State == model.PartitionLive || p.State == model.PartitionNoPosition) && !logs[partitionID{p.Topic, p.Partition}] {
			add(true, "kafka_partition_latest_offset", "A partition's high watermark.", number(p.End))
			add(true, "kafka_partition_earliest_offset", "A partition's log start.", number(p.Start))
		}
		if p.State == model.PartitionLive && r.group != "" {
			add(false, "kafka_consumergroup_group_offset", "The next offset that a group will read.", number(p.Position))
			add(false, "kafka_consumergroup_group_lag", "A group's lag in a partition.", number(p.Lag))
			add(false, "kafka_consumergroup_group_lag_seconds", "Age of a group's oldest unread record in a partition.", seconds(p.Behind))
		}
	}
	return figures
}

func (s *scrape) partitions(group string, figures []figure, logs map[partitionID]bool) {
	var p *model.Partition
	var ofLog, ofGroup series
	for _, f := range figures {
		if f.partition != p {
			p = f.partition
			member := cmp.Or(p.Member, &model.Member{})
			ofLog = s.series().with("topic", p.Topic).with("partition", strconv.Itoa(int(p.Partition)))
			ofGroup = ofLog.with("group", group).with("member_host", member.Host).with("consumer_id", member.ID).with("client_id", member.ClientID)
		}
		if f.ofLog {
			logs[partitionID{p.Topic, p.Partition}] = true
			ofLog.gauge(f.name, f.help, f.value)
		} else {
			ofGroup.gauge(f.name, f.help, f.value)
		}
	}
}
