package job

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/whylag/whylag/flink/internal/rest"
	"github.com/whylag/whylag/internal/httpapi"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/sample"
)

const (
	cpuTimeID  = "Status.JVM.CPU.Time"
	heapUsedID = "Status.JVM.Memory.Heap.Used"
	heapMaxID  = "Status.JVM.Memory.Heap.Max"
	threadsID  = "Status.JVM.Threads.Count"
	gcPrefix   = "Status.JVM.GarbageCollector."
	gcTotalID  = gcPrefix + "All.Time"
)

// workerReader reads the TaskManagers that run a job.
type workerReader struct {
	known map[string]*worker // By id.
}

// worker is what stays the same for as long as a TaskManager lives.
type worker struct {
	cores opt.Opt[int]
	slots int
	// collectorIDs are the time metrics of each garbage collector, where Flink offers no total.
	collectorIDs []string
}

// read returns a reading for each id, in the same order.
func (r *workerReader) read(ctx context.Context, client *rest.Client, ids []string) []sample.WorkerReading {
	known := make(map[string]*worker, len(ids))
	for _, id := range ids {
		known[id] = r.known[id]
		if known[id] == nil {
			known[id] = &worker{}
		}
	}
	r.known = known
	if len(ids) == 0 {
		return nil
	}
	if slices.ContainsFunc(ids, func(id string) bool { return !known[id].cores.Known }) {
		r.readHardware(ctx, client)
	}
	readings := make([]sample.WorkerReading, len(ids))
	var calls sync.WaitGroup
	for i, id := range ids {
		calls.Go(func() { readings[i] = known[id].read(ctx, client, id) })
	}
	calls.Wait()
	return readings
}

func (r *workerReader) readHardware(ctx context.Context, client *rest.Client) {
	var reply struct {
		Workers []struct {
			ID       string `json:"id"`
			Slots    int    `json:"slotsNumber"`
			Hardware struct {
				Cores int `json:"cpuCores"`
			} `json:"hardware"`
		} `json:"taskmanagers"`
	}
	if client.Get(ctx, "/taskmanagers", &reply) != nil {
		return
	}
	for _, entry := range reply.Workers {
		if known := r.known[entry.ID]; known != nil && entry.Hardware.Cores > 0 {
			known.cores = opt.Some(entry.Hardware.Cores)
			known.slots = entry.Slots
		}
	}
}

func (w *worker) read(ctx context.Context, client *rest.Client, id string) sample.WorkerReading {
	path := httpapi.Path("taskmanagers", id, "metrics")
	values, failure := client.MetricValues(ctx, path, []string{cpuTimeID, gcTotalID, heapUsedID, heapMaxID, threadsID})
	reading := sample.WorkerReading{
		ID: id, Failure: failure, Cores: w.cores, Slots: w.slots,
		CPUNanos: values[cpuTimeID], GCMillis: values[gcTotalID], HeapUsed: values[heapUsedID], HeapMax: values[heapMaxID],
		Threads: values[threadsID],
	}
	if len(values) > 0 && !reading.GCMillis.Known {
		reading.GCMillis = w.sumCollectors(ctx, client, path)
	}
	return reading
}

// sumCollectors is unknown unless every collector's time is known: a part would read as a fall.
func (w *worker) sumCollectors(ctx context.Context, client *rest.Client, path string) opt.Opt[int64] {
	if len(w.collectorIDs) == 0 {
		listed, _ := client.MetricIDs(ctx, path) // After a failure it is empty, and is listed again.
		w.collectorIDs = slices.DeleteFunc(listed, func(id string) bool {
			return !strings.HasPrefix(id, gcPrefix) || !strings.HasSuffix(id, ".Time") || id == gcTotalID
		})
	}
	values, _ := client.MetricValues(ctx, path, w.collectorIDs)
	var total opt.Opt[int64]
	for _, id := range w.collectorIDs {
		if !values[id].Known {
			return opt.Opt[int64]{}
		}
		total = opt.Some(total.Value + values[id].Value)
	}
	return total
}

func readFreeSlots(ctx context.Context, client *rest.Client) opt.Opt[int] {
	var reply struct {
		Free opt.Opt[int] `json:"slots-available"`
	}
	if client.Get(ctx, "/overview", &reply) != nil || reply.Free.Value < 0 {
		return opt.Opt[int]{}
	}
	return reply.Free
}
