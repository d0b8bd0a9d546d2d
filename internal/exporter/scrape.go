package exporter

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/whylag/whylag/model"
)

// scrape writes the metrics for one request.
type scrape struct {
	out  chan<- prometheus.Metric
	root series
	// descs are by metric name. A metric has the same labels wherever it is written.
	descs map[string]*prometheus.Desc
}

func newScrape(out chan<- prometheus.Metric, cluster string) *scrape {
	s := &scrape{out: out, descs: map[string]*prometheus.Desc{}}
	s.root = series{scrape: s}.with("cluster_name", cluster)
	return s
}

// series has the one label that every metric has.
func (s *scrape) series() series { return s.root }

// series is a set of labels to write metrics with.
type series struct {
	scrape        *scrape
	names, values []string
}

func (s series) with(name, value string) series {
	return series{s.scrape, append(slices.Clip(s.names), name), append(slices.Clip(s.values), labelValue(value))}
}

func (s series) write(kind prometheus.ValueType, name, help string, value float64) {
	desc := s.scrape.descs[name]
	if desc == nil {
		desc = prometheus.NewDesc(name, help, s.names, nil)
		s.scrape.descs[name] = desc
	}
	metric, err := prometheus.NewConstMetric(desc, kind, value, s.values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.scrape.out <- metric
}

func (s series) gauge(name, help string, value float64) {
	s.write(prometheus.GaugeValue, name, help, value)
}

func (s series) ifKnown(name, help string, value model.Opt[float64]) {
	if value.Known {
		s.gauge(name, help, value.Value)
	}
}

func number[N int | int64](n model.Opt[N]) model.Opt[float64] {
	return model.Opt[float64]{Value: float64(n.Value), Known: n.Known}
}

func seconds(d model.Opt[time.Duration]) model.Opt[float64] {
	return model.Opt[float64]{Value: d.Value.Seconds(), Known: d.Known}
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
	sum, safe := sha256.Sum256([]byte(name)), model.Style{}.Name(name)
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(safe[:min(len(safe), longestLabel-16)], ""), sum[:hashBytes])
}
