package exporter

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	dto "github.com/prometheus/client_model/go"

	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/text"
)

// scrape collects the metrics for one request. Series share their labels, where a registry would copy
// and check each: that takes several times the memory.
type scrape struct {
	root     series
	families map[string]*dto.MetricFamily
}

func newScrape(cluster string) *scrape {
	s := &scrape{families: map[string]*dto.MetricFamily{}}
	s.root = series{scrape: s}.with("cluster_name", cluster)
	return s
}

// series has the one label that every metric has.
func (s *scrape) series() series { return s.root }

// series is a set of labels, sorted by name, to write metrics with.
type series struct {
	scrape *scrape
	labels []*dto.LabelPair
}

func label(name, value string) *dto.LabelPair {
	return &dto.LabelPair{Name: &name, Value: new(labelValue(value))}
}

func (s series) with(name, value string) series { return s.plus(label(name, value)) }

func (s series) plus(labels ...*dto.LabelPair) series {
	all := slices.Concat(s.labels, labels)
	slices.SortFunc(all, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return series{s.scrape, all}
}

func (s series) write(kind dto.MetricType, name, help string, metric *dto.Metric) {
	family := s.scrape.families[name]
	if family == nil {
		family = &dto.MetricFamily{Name: new(name), Help: new(help), Type: new(kind)}
		s.scrape.families[name] = family
	}
	metric.Label, family.Metric = s.labels, append(family.Metric, metric)
}

func (s series) gauge(name, help string, value float64) {
	s.write(dto.MetricType_GAUGE, name, help, &dto.Metric{Gauge: &dto.Gauge{Value: &value}})
}

func (s series) counter(name, help string, value float64) {
	s.write(dto.MetricType_COUNTER, name, help, &dto.Metric{Counter: &dto.Counter{Value: &value}})
}

func (s series) ifKnown(name, help string, value opt.Opt[float64]) {
	if value.Known {
		s.gauge(name, help, value.Value)
	}
}

func number[N int | int64](n opt.Opt[N]) opt.Opt[float64] {
	return opt.Opt[float64]{Value: float64(n.Value), Known: n.Known}
}

func seconds(d opt.Opt[time.Duration]) opt.Opt[float64] {
	return opt.Opt[float64]{Value: d.Value.Seconds(), Known: d.Known}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// longestLabel is in bytes. It is more than Kafka allows for a topic's name.
const longestLabel = 256

// hashBytes is the length of the hash that ends an escaped name.
const hashBytes = 6

func endsInHash(name string) bool {
	tilde := len(name) - 2*hashBytes - 1
	return tilde >= 0 && name[tilde] == '~' && strings.Trim(name[tilde+1:], "0123456789abcdef") == ""
}

// labelValue leaves a name as it is, unless it is not UTF-8, could drive a terminal, is very long or
// could pass for an escaped one. Then it is escaped and cut, and a hash keeps it apart from others.
func labelValue(name string) string {
	hidden := func(r rune) bool { return !unicode.IsPrint(r) }
	if len(name) <= longestLabel && utf8.ValidString(name) && !strings.ContainsFunc(name, hidden) && !endsInHash(name) {
		return name
	}
	sum, safe := sha256.Sum256([]byte(name)), text.Style{}.Name(name)
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(safe[:min(len(safe), longestLabel-16)], ""), sum[:hashBytes])
}
