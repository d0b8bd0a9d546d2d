package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"
)

// counters are a job's running totals as of one refresh of Flink's metrics.
type counters struct {
	vertices       []vertexCounters
	cpuNanos, gcMS float64
}

type vertexCounters struct {
	Name     string            `json:"name"`
	Subtasks []subtaskCounters `json:"subtasks"`
}

type subtaskCounters struct {
	StartTime int64 `json:"start-time"`
	Metrics   struct {
		Records         float64 `json:"read-records"`
		Complete        bool    `json:"read-records-complete"`
		BusyMS          float64 `json:"accumulated-busy-time"`
		BackPressuredMS float64 `json:"accumulated-backpressured-time"`
		IdleMS          float64 `json:"accumulated-idle-time"`
	} `json:"metrics"`
}

// ageMS is the subtask's age when its counters were read: the three times add up to it.
func (s subtaskCounters) ageMS() float64 {
	return s.Metrics.BusyMS + s.Metrics.BackPressuredMS + s.Metrics.IdleMS
}

func (j *Job) readCounters(ctx context.Context) (*counters, error) {
	job, err := j.describe(ctx)
	if err != nil {
		return nil, err
	}
	if job.State != "RUNNING" {
		return nil, fmt.Errorf("the job is %s", job.State)
	}
	var all counters
	for _, listed := range job.Vertices {
		vertex, err := get[vertexCounters](ctx, j.cluster, j.path()+"/vertices/"+listed.ID)
		if err != nil {
			return nil, err
		}
		for _, subtask := range vertex.Subtasks {
			if !subtask.Metrics.Complete || subtask.ageMS() == 0 {
				return nil, fmt.Errorf("%s has no metrics yet", vertex.Name)
			}
		}
		all.vertices = append(all.vertices, vertex)
	}
	if all.cpuNanos, err = j.cluster.taskManagerMetric(ctx, "Status.JVM.CPU.Time"); err != nil {
		return nil, err
	}
	all.gcMS, err = j.cluster.taskManagerMetric(ctx, "Status.JVM.GarbageCollector.All.Time")
	return &all, err
}

func (c *Cluster) taskManagerMetric(ctx context.Context, id string) (float64, error) {
	list, err := get[struct {
		TaskManagers []struct {
			ID string `json:"id"`
		} `json:"taskmanagers"`
	}](ctx, c, "/taskmanagers")
	if err != nil || len(list.TaskManagers) == 0 {
		return 0, errors.Join(errors.New("no TaskManager is listed"), err)
	}
	metrics, err := get[[]struct {
		Value float64 `json:"value,string"`
	}](ctx, c, "/taskmanagers/"+url.PathEscape(list.TaskManagers[0].ID)+"/metrics?get="+id)
	if err != nil || len(metrics) == 0 {
		return 0, errors.Join(fmt.Errorf("the TaskManager's %s is not known", id), err)
	}
	return metrics[0].Value, nil
}

func (c *counters) takenAt() time.Time {
	first := c.vertices[0].Subtasks[0]
	return time.UnixMilli(first.StartTime + int64(first.ageMS()))
}

func (c *counters) sameRun(later *counters) bool {
	for v, vertex := range c.vertices {
		subtasks := later.vertices[v].Subtasks
		if len(subtasks) != len(vertex.Subtasks) || subtasks[0].StartTime != vertex.Subtasks[0].StartTime {
			return false
		}
	}
	return true
}

func (c *counters) allOlderThan(later *counters) bool {
	for v, vertex := range c.vertices {
		for s, subtask := range vertex.Subtasks {
			if subtask.ageMS() >= later.vertices[v].Subtasks[s].ageMS() {
				return false
			}
		}
	}
	return true
}

func (c *counters) since(before *counters) Activity {
	window := c.takenAt().Sub(before.takenAt())
	activity := Activity{
		Cores: (c.cpuNanos - before.cpuNanos) / float64(window),
		GC:    (c.gcMS - before.gcMS) / float64(window.Milliseconds()),
	}
	for v, vertex := range c.vertices {
		measured := Vertex{Name: vertex.Name}
		for s, now := range vertex.Subtasks {
			then := before.vertices[v].Subtasks[s]
			windowMS := now.ageMS() - then.ageMS()
			// Flink books a wait only when it ends, so a share can stray outside 0 to 1.
			share := func(ms float64) float64 { return min(max(ms/windowMS, 0), 1) }
			measured.Subtasks = append(measured.Subtasks, Subtask{
				Busy:          share(now.Metrics.BusyMS - then.Metrics.BusyMS),
				BackPressured: share(now.Metrics.BackPressuredMS - then.Metrics.BackPressuredMS),
				Rate:          (now.Metrics.Records - then.Metrics.Records) / windowMS * 1000,
			})
		}
		activity.Vertices = append(activity.Vertices, measured)
	}
	return activity
}
