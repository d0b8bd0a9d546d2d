// Package flink reads Flink's REST API (1.20 and 2.2) and returns model values. It sends only GETs
// and derives nothing: rates, shares and restarts are the model's work.
//
// The JobManager serves metrics from a cache, which it refreshes only when a request finds it older
// than metrics.fetcher.update-interval (10 s), and that request still gets the old values. So a
// [Reader] is polled about once a second, which keeps the refreshes coming, and it reads the
// metrics once after each.
package flink
