package flinktest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// Reply answers with a fixed status and body.
func Reply(status int, body string) http.HandlerFunc {
	return func(writer http.ResponseWriter, _ *http.Request) {
		writer.WriteHeader(status)
		_, _ = io.WriteString(writer, body) // The client may have hung up.
	}
}

func (c *Cluster) handler(t *testing.T) http.HandlerFunc {
	mux := http.NewServeMux()
	route := func(pattern string, body func(*http.Request) string) {
		mux.HandleFunc(pattern, func(writer http.ResponseWriter, request *http.Request) {
			c.mu.Lock()
			defer c.mu.Unlock()
			Reply(http.StatusOK, body(request))(writer, request)
		})
	}
	const job = "/jobs/" + JobID
	route("/jobs/overview", c.overview)
	route(job, c.details)
	route(job+"/vertices/{id}", c.subtasks)
	route(job+"/vertices/{id}/backpressure", c.backpressure)
	route(job+"/vertices/{id}/watermarks", c.watermarks)
	route(job+"/vertices/{id}/metrics", c.metrics)
	route("/taskmanagers/{id}/metrics", c.metrics)
	mux.Handle("/overview", Reply(http.StatusOK, `{"slots-available":3}`))
	mux.Handle("/taskmanagers", Reply(http.StatusOK, fmt.Sprintf(`{"taskmanagers":[
		{"id":%q,"slotsNumber":8,"hardware":{"cpuCores":64}},
		{"id":%q,"slotsNumber":8,"hardware":{"cpuCores":64}}]}`, WorkerB, WorkerA)))
	mux.Handle(job+"/checkpoints", Reply(http.StatusOK, `{"counts":{"completed":0,"failed":0},"latest":{},"history":[]}`))
	mux.Handle(job+"/checkpoints/config", Reply(http.StatusOK, `{"interval":120000}`))
	mux.Handle(job+"/exceptions", Reply(http.StatusOK, `{"exceptionHistory":{"entries":[]}}`))
	mux.Handle("/jobs/{id}", Reply(http.StatusNotFound, `{"errors":["NotFoundException: Job not found\n\tat ..."]}`))
	mux.Handle("/", Reply(http.StatusNotFound, `{"errors":["Unable to load requested file."]}`))

	return func(writer http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodGet {
			t.Errorf("got a %s request", request.Method)
		}
		if length := len("GET " + request.RequestURI + " HTTP/1.1"); length > 4096 {
			t.Errorf("got a request line of %d bytes", length)
		}
		if override := c.record(request); override != nil {
			override(writer, request)
			return
		}
		mux.ServeHTTP(writer, request)
	}
}

func (c *Cluster) overview(*http.Request) string {
	return fmt.Sprintf(`{"jobs":[{"jid":%q,"name":"enrich-orders","state":%q,"start-time":1000,"end-time":-1}]}`, JobID, c.State)
}

func (c *Cluster) details(*http.Request) string {
	c.refreshIfDue()
	var vertices, nodes []string
	for _, vertex := range c.Vertices {
		vertices = append(vertices, fmt.Sprintf(
			`{"id":%q,"name":%q,"parallelism":%d,"maxParallelism":128,"start-time":%d,"tasks":{%q:%d}}`,
			vertex.ID, vertex.Name, vertex.Parallelism, epochMillis(c.started), c.State, vertex.Parallelism))
		var inputs []string
		for _, input := range vertex.Inputs {
			inputs = append(inputs, fmt.Sprintf(`{"id":%q,"ship_strategy":"HASH"}`, input))
		}
		nodes = append(nodes, fmt.Sprintf(`{"id":%q,"inputs":%s}`, vertex.ID, array(inputs)))
	}
	slices.Reverse(nodes)
	return fmt.Sprintf(`{"state":%q,"now":%d,"vertices":%s,"plan":{"nodes":%s}}`,
		c.State, epochMillis(c.now), array(vertices), array(nodes))
}

// subtasks gives each a tenth of its time busy and the rest idle.
func (c *Cluster) subtasks(request *http.Request) string {
	c.refreshIfDue()
	vertex := c.Vertices[slices.IndexFunc(c.Vertices, func(v Vertex) bool { return v.ID == request.PathValue("id") })]
	var subtasks []string
	for index := range vertex.Parallelism {
		sample, isComplete := c.counters[subtaskID{vertex.ID, index, c.attempt}]
		out := sample.ageMillis * RecordsPerMilli
		in, busy, idle := out, fmt.Sprintf("%d.0", sample.ageMillis/10), sample.ageMillis-sample.ageMillis/10
		if len(vertex.Inputs) == 0 {
			in = 0
		}
		if vertex.IsLegacySource && isComplete {
			busy = `"NaN"`
			idle = 0
		}
		subtasks = append(subtasks, fmt.Sprintf(`{"subtask":%d,"status":%q,"attempt":%d,"start-time":%d,
			"taskmanager-id":%q,"endpoint":"node-%d:6121","status-duration":{"RUNNING":%d},"metrics":{
			"read-records":%d,"read-records-complete":%t,"write-records":%d,"write-records-complete":%t,
			"accumulated-busy-time":%s,"accumulated-idle-time":%d,"accumulated-backpressured-time":0}}`,
			index, c.State, c.attempt, epochMillis(c.started), workerOf(index), index%2, (c.now-c.started).Milliseconds(),
			in, isComplete, out, isComplete, busy, idle))
	}
	return fmt.Sprintf(`{"now":%d,"parallelism":%d,"subtasks":%s}`, epochMillis(c.now), vertex.Parallelism, array(subtasks))
}

func (c *Cluster) backpressure(request *http.Request) string {
	c.refreshIfDue()
	if c.cache[request.PathValue("id")] == nil {
		return `{"status":"deprecated"}`
	}
	return fmt.Sprintf(`{"status":"ok","end-timestamp":%d}`, epochMillis(c.lastRefresh))
}

func (c *Cluster) watermarks(request *http.Request) string {
	c.refreshIfDue()
	cached := c.cache[request.PathValue("id")]
	return values(cached, slices.DeleteFunc(slices.Collect(maps.Keys(cached)), func(id string) bool {
		return !strings.HasSuffix(id, ".currentInputWatermark")
	}))
}

func (c *Cluster) metrics(request *http.Request) string {
	c.refreshIfDue()
	cached := c.cache[request.PathValue("id")]
	if request.URL.RawQuery != "" {
		return values(cached, strings.Split(request.URL.Query().Get("get"), ","))
	}
	var entries []string
	for id := range cached {
		entries = append(entries, fmt.Sprintf(`{"id":%q}`, id))
	}
	return array(entries)
}

func values(cached Metrics, ids []string) string {
	var entries []string
	for _, id := range ids {
		if value, ok := cached[id]; ok {
			entries = append(entries, fmt.Sprintf(`{"id":%q,"value":%q}`, id, value))
		}
	}
	return array(entries)
}

func array(entries []string) string { return "[" + strings.Join(entries, ",") + "]" }
