package monitor

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model/report"
)

// scramble sets every field, so that one which is added to the model and not to the tape fails the test.
func scramble(r *rand.Rand, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(start.Add(-time.Duration(r.Int64N(int64(48 * time.Hour))))))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			scramble(r, field)
		}
	case r.IntN(4) == 0:
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.CanInt():
		v.SetInt(int64(r.Uint64()) >> r.IntN(64))
	case v.CanUint():
		v.SetUint(r.Uint64())
	case v.CanFloat():
		v.SetFloat(r.NormFloat64())
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetString(strconv.Itoa(r.IntN(3)))
	}
}

func TestPackingLosesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	latest := &report.Report{Time: start, Group: "orders", Partitions: make([]report.Partition, 100), History: make([]report.Point, 100)}
	latest.Job = &report.Job{Operators: []report.Operator{{Name: "idle"}, {Subtasks: make([]report.Subtask, 100)}}}
	for i := range 100 {
		scramble(r, reflect.ValueOf(&latest.Job.Operators[1].Subtasks[i]).Elem())
		scramble(r, reflect.ValueOf(&latest.Partitions[i]).Elem())
		scramble(r, reflect.ValueOf(&latest.History[i]).Elem())
	}
	p := pack(latest)
	require.Len(t, latest.Job.Operators[1].Subtasks, 100, "the Report itself is as it was")
	require.Equal(t, latest, p.unpack())
	require.Equal(t, latest, p.unpack())
}
