package threads

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatLooksAgreeOn(t *testing.T) {
	const inMap, inSink = "org.apache.flink.streaming.api.operators.StreamMap.processElement", "org.apache.flink.streaming.runtime.operators.sink.SinkWriterOperator.processElement"
	socket := Thread{State: "RUNNABLE", Native: true, Frames: []string{"sun.nio.ch.Net.poll", "db.Client.write", inSink, inMap}}
	kryo := Thread{State: "RUNNABLE", Frames: []string{"com.esotericsoftware.kryo.Kryo.copy", inMap}}
	lock := Thread{State: "BLOCKED", Frames: []string{"shop.Cache.get"}}
	idle := Thread{State: "TIMED_WAITING", Frames: []string{"org.apache.flink.streaming.runtime.tasks.mailbox.TaskMailboxImpl.take"}}

	assert.Equal(t, Finding{Waiting, InSink, "db.Client.write", "waiting for I/O"}, Read([]Thread{socket, socket, kryo}))
	assert.Equal(t, Finding{Computing, MidJob, "com.esotericsoftware.kryo.Kryo.copy", "serialization"}, Read([]Thread{kryo, idle, idle, kryo}))
	assert.Equal(t, Finding{Waiting, Anywhere, "shop.Cache.get", "waiting for a lock"}, Read([]Thread{lock, lock}))
	assert.Equal(t, Finding{}, Read([]Thread{socket, kryo}), "an even split says nothing")
	assert.Equal(t, Finding{}, Read([]Thread{socket, idle}), "nor does one look")
}
