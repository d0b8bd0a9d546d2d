// Package e2e drives the real whylag binary against real Kafka and real Flink. It holds only tests.
//
// Every run is recorded in its test's artifact directory. To keep the recordings, and to look at one:
//
//	go test ./lab/e2e -artifacts -outputdir /tmp/out
//	go run ./cmd/whylag replay /tmp/out/_artifacts/...
//
// Only one test that runs Flink calls t.Parallel, because all TaskManagers share one core.
package e2e
