package recording

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/whylag/whylag/model"
	"github.com/whylag/whylag/model/sample"
)

const headerLine = `{"format":"whylag-recording","version":1}` + "\n"

func ticks(n int) []sample.Sample {
	samples := make([]sample.Sample, n)
	for i := range samples {
		at := time.Duration(i) * time.Second
		ends := []sample.TopicOffsets{{Topic: "orders", Partitions: []sample.PartitionOffset{{Offset: int64(i * i * 7919)}}}}
		samples[i] = sample.Sample{
			Wall: time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC).Add(at), Elapsed: at, Tick: true,
			Offsets: []sample.LogOffsets{{At: at, Kind: sample.OffsetEnd, Topics: ends}},
		}
	}
	return samples
}

// disk is full once it holds capacity bytes. It notes its size after each write.
type disk struct {
	bytes.Buffer
	capacity int
	sizes    []int
}

func (d *disk) Write(p []byte) (int, error) {
	n, _ := d.Buffer.Write(p[:min(len(p), d.capacity-d.Len())])
	if d.sizes = append(d.sizes, d.Len()); n < len(p) {
		return n, &os.PathError{Op: "write", Path: "file", Err: syscall.ENOSPC}
	}
	return n, nil
}

func (d *disk) Close() error { return nil }

func recorded(t *testing.T, samples []sample.Sample) *disk {
	d := &disk{capacity: 1 << 30}
	w := NewWriter(d)
	for _, sample := range samples {
		require.Nil(t, w.Record(sample))
	}
	require.NoError(t, w.Close())
	return d
}

func readAll(data []byte) (samples []sample.Sample, summary Summary, err error) {
	summary, err = Read(bytes.NewReader(data), func(s sample.Sample) error {
		samples = append(samples, s)
		return nil
	})
	return samples, summary, err
}

func packed(lines ...io.Reader) []byte {
	var out bytes.Buffer
	packer, _ := zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(window))
	_, _ = io.Copy(packer, io.MultiReader(lines...))
	_ = packer.Close()
	return out.Bytes()
}

func packedText(text string) []byte { return packed(strings.NewReader(text)) }

func TestSamplesComeBackAsTheyWent(t *testing.T) {
	want := ticks(200)
	got, summary, err := readAll(recorded(t, want).Bytes())
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, Summary{Length: 199 * time.Second}, summary)
}

func TestAFileCutAnywhereOpensUpToItsLastTick(t *testing.T) {
	want := ticks(70)
	d := recorded(t, want)
	longest := 0
	for cut := d.sizes[2]; cut < d.Len(); cut += 13 {
		got, _, err := readAll(d.Bytes()[:cut])
		require.NoError(t, err, "cut at %d", cut)
		require.Equal(t, want[:len(got)], got)
		require.GreaterOrEqual(t, len(got), longest)
		require.LessOrEqual(t, len(got), longest+2, "each tick reaches the file by itself")
		longest = len(got)
	}
	assert.GreaterOrEqual(t, longest, 69)
	_, summary, _ := readAll(d.Bytes()[:d.Len()-2])
	assert.True(t, summary.CutShort)
}

func TestAFullDiskIsReportedOnceAndKeepsWhatWasWritten(t *testing.T) {
	d := &disk{capacity: 1000}
	w := NewWriter(d)
	samples := ticks(500)
	var failure *sample.Failure
	for i := 0; failure == nil; i++ {
		failure = w.Record(samples[min(i, len(samples)-1)])
		time.Sleep(time.Millisecond)
	}
	assert.Equal(t, "no space left on device", failure.Detail)
	assert.Nil(t, w.Record(samples[0]))
	require.ErrorIs(t, w.Close(), syscall.ENOSPC)

	got, summary, err := readAll(d.Bytes())
	require.NoError(t, err)
	assert.NotEmpty(t, got)
	assert.True(t, summary.CutShort)
}

func TestADiskThatHangsDoesNotBlock(t *testing.T) {
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	w := NewWriter(writer)
	var failure *sample.Failure
	for _, sample := range ticks(2 * backlog) {
		if f := w.Record(sample); f != nil {
			failure = f
		}
	}
	require.NotNil(t, failure)
	assert.ErrorContains(t, w.Close(), "does not keep up")
}

func TestAnExistingFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "incident.whylag")
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	_, err := Create(path)
	require.ErrorContains(t, err, "exists already")
	kept, _ := os.ReadFile(path)
	assert.Equal(t, "precious", string(kept))
}

func TestUnknownKindsOfReadingAreSkipped(t *testing.T) {
	got, _, err := readAll(packedText(headerLine + `{"wall":"2026-12-25T00:00:00Z","elapsed":5,"tick":true,"quotas":[{"a":1}]}` + "\n"))
	require.NoError(t, err)
	assert.True(t, got[0].Tick)
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestBadFilesAreRefusedByCause(t *testing.T) {
	sample := func(rest string) []byte {
		return packedText(headerLine + `{"wall":"2026-12-25T00:00:00Z","elapsed":5,` + rest + "}\n")
	}
	flipped := recorded(t, ticks(100)).Bytes()
	flipped[len(flipped)/3] ^= 0x10
	for want, files := range map[string][][]byte{
		"is empty":                  {nil},
		"is not a whylag recording": {[]byte("plain text, and enough of it\n"), packedText("{\"a\":1}\n")},
		"has format version 2":      {packedText(`{"format":"whylag-recording","version":2}` + "\n")},
		"is damaged": {
			flipped, packedText(headerLine + "{broken\n"), packedText(headerLine + `{"elapsed":-1}` + "\n"),
			sample(`"commits":[{"topics":[{"partitions":[{"o":-4}]}]}]`),
		},
		"holds more than": {
			packed(strings.NewReader(headerLine), io.LimitReader(endless(' '), 2*maxLineBytes)),
			sample(`"jobs":[` + strings.Repeat("{},", maxLineObjects) + "{}]"),
			sample(`"jobs":[{"vertices":[{"parallelism":2000000000}]}]`),
		},
	} {
		for i, file := range files {
			_, _, err := readAll(file)
			assert.ErrorContains(t, err, want, "file %d", i)
		}
	}
}

func TestARecordingMayNotNameMillionsOfThings(t *testing.T) {
	l := newLimits()
	partitions := make([]sample.PartitionOffset, 100_000)
	for i := range partitions {
		partitions[i].Partition = int32(i)
	}
	admitted := 0
	for l.admit(sample.Sample{Commits: []sample.Commits{{Group: fmt.Sprint(admitted), Topics: []sample.TopicOffsets{{Partitions: partitions}}}}}) {
		admitted++
	}
	assert.Equal(t, 10, admitted)
}

// FuzzRead also runs what it reads through the model, which must survive any recording.
func FuzzRead(f *testing.F) {
	stored, err := os.Open("testdata/version1.whylag")
	require.NoError(f, err)
	defer func() { _ = stored.Close() }()
	unpacker, err := zstd.NewReader(stored)
	require.NoError(f, err)
	defer unpacker.Close()
	text, err := io.ReadAll(unpacker)
	require.NoError(f, err)
	// Look-ups are most of a short recording, and would crowd out the rest.
	var seed []byte
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte(`"lookups"`)) || len(seed) < 20_000 {
			seed = append(seed, line...)
		}
	}
	f.Add(seed)
	f.Add([]byte(headerLine))

	f.Fuzz(func(t *testing.T, text []byte) {
		for _, file := range [][]byte{text, packed(bytes.NewReader(text))} {
			m := model.New()
			_, err := Read(bytes.NewReader(file), func(s sample.Sample) error {
				m.Apply(s)
				m.Wants()
				return nil
			})
			if err != nil {
				require.IsType(t, refusal(""), err)
			}
		}
	})
}
