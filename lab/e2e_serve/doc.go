// Package e2eserve tests whylag serve and lagload, as built binaries, against real brokers, a real
// Prometheus and, in the drill, a real Flink job.
package e2eserve
