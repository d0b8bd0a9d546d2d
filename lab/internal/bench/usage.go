package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// usage is the cost of one piece of work.
type usage struct {
	Wall, CPU time.Duration
	// Bytes is the peak resident set of a process, or what a function allocated.
	Bytes int64
}

func (u usage) String() string {
	return fmt.Sprintf("%.1f ms, %.1f ms of CPU, %.1f MB", ms(u.Wall), ms(u.CPU), mb(u.Bytes))
}

func medianUsage(runs []usage) usage {
	var walls, cpus []time.Duration
	var sizes []int64
	for _, run := range runs {
		walls = append(walls, run.Wall)
		cpus = append(cpus, run.CPU)
		sizes = append(sizes, run.Bytes)
	}
	return usage{median(walls), median(cpus), median(sizes)}
}

func ownCPU() time.Duration {
	var self syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self) // Fails only on bad arguments.
	return time.Duration(self.Utime.Nano() + self.Stime.Nano())
}

// collect runs the collector, and returns the state of the heap after it.
func collect() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// usageOf runs a function in this process, with nobody else's garbage left to collect.
func usageOf(work func()) usage {
	stats := collect()
	allocated, cpu, began := stats.TotalAlloc, ownCPU(), time.Now()
	work()
	used := usage{Wall: time.Since(began), CPU: ownCPU() - cpu}
	runtime.ReadMemStats(&stats)
	used.Bytes = int64(stats.TotalAlloc - allocated)
	return used
}

// TimeCommand is the lab's command that calls Time, with a file and a command line as arguments.
const TimeCommand = "bench-time"

// Time runs a program with its output in a file, and reports its cost. It must run in a small
// process of its own, because Linux counts the parent's memory at the fork in the child's peak.
func Time(ctx context.Context, report io.Writer, outputPath string, argv []string) error {
	output, err := os.Create(outputPath)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }() // Nothing was written through our copy.
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = output, os.Stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return err
	}
	state := cmd.ProcessState
	used := usage{Wall: time.Since(began), CPU: state.UserTime() + state.SystemTime()}
	if resources, ok := state.SysUsage().(*syscall.Rusage); ok {
		used.Bytes = int64(resources.Maxrss) << 10 //nolint:unconvert // It is narrower on 32-bit systems.
	}
	return json.NewEncoder(report).Encode(used)
}

// runWhole runs a program to its end, and returns its cost and what it printed.
func (b *Bench) runWhole(ctx context.Context, argv ...string) (used usage, printed []byte, err error) {
	output := filepath.Join(b.Dir, "output")
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, b.Lab, append([]string{TimeCommand, output}, argv...)...)
	cmd.Stderr, cmd.Cancel = &complaints, func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	report, err := cmd.Output()
	if err != nil {
		return usage{}, nil, fmt.Errorf("%s: %w\n%s", filepath.Base(argv[0]), err, &complaints)
	}
	if err := json.Unmarshal(report, &used); err != nil {
		return usage{}, nil, err
	}
	printed, err = os.ReadFile(output)
	return used, printed, err
}
