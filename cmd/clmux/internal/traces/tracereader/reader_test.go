package tracereader_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/traces/tracereader"
	"clmux/internal/cl"
	"clmux/internal/tracefile"
	"clmux/internal/tracefile/tracetest"
)

type record struct {
	kind  tracefile.Kind
	time  time.Duration
	words [tracefile.MaxWords]uint64
	data  string
}

func read(content []byte) (records []record, err error) {
	file, err := tracereader.Open(bytes.NewReader(content), func() int64 { return int64(len(content)) })
	if err != nil {
		return nil, err
	}
	err = file.Read(func(r *tracereader.Record) {
		records = append(records, record{r.Kind, r.Time, *r.Words, string(r.Piece(1))})
	}, nil)
	return records, err
}

func randomTrace(count int) (*tracetest.File, []record) {
	random, file, records := rand.New(rand.NewPCG(1, 2)), tracetest.New(), make([]record, count)
	for i := range records {
		r := &records[i]
		r.kind, r.time = tracefile.Kind(random.IntN(cl.SlotCount)), time.Duration(1000*i+random.IntN(1000))
		for word := range r.words {
			r.words[word] = random.Uint64() >> random.IntN(65)
		}
		r.data = string(bytes.Repeat([]byte{byte(i)}, random.IntN(tracefile.MaxData+1)>>random.IntN(11)))
		file.Write(random.IntN(1+i%tracefile.BufferCount), r.kind, uint64(r.time), r.words[:], nil, []byte(r.data))
	}
	return file, records
}

func TestRecordsComeBackInTheOrderOfTheirTimes(t *testing.T) {
	file, want := randomTrace(5000)
	got, err := read(file.Bytes())
	require.NoError(t, err)
	assert.True(t, slices.Equal(want, got))
}

func TestTheLargestRecordIsNotOversized(t *testing.T) {
	file, large := tracetest.New(), make([]byte, 5000)
	for i := range uint64(40) {
		file.Write(0, 0, 1<<63, slices.Repeat([]uint64{i << 63}, tracefile.MaxWords), slices.Repeat([][]byte{large}, cl.MaxParams)...)
	}
	got, err := read(file.Bytes())
	require.NoError(t, err)
	assert.Len(t, got, 40)
}

func TestAKillDuringAWriteLosesAndRepeatsNothing(t *testing.T) {
	file, want := randomTrace(100)
	content := file.Bytes()
	buffer := content[tracefile.HeaderSize:]
	chunk := buffer[:tracefile.ChunkHeaderSize+int(binary.LittleEndian.Uint32(buffer[4:]))]
	for _, written := range []int{1, tracefile.ChunkHeaderSize, len(chunk) - 1, len(chunk)} {
		got, err := read(slices.Concat(content, chunk[:written]))
		require.NoError(t, err)
		assert.True(t, slices.Equal(want, got), written)
	}
}

func TestBadFilesAreRefusedWithAReason(t *testing.T) {
	file, _ := randomTrace(2000)
	good := file.Bytes()
	with := func(offset int, values ...byte) []byte {
		changed := bytes.Clone(good)
		copy(changed[offset:], values)
		return changed
	}
	const chunk, first = tracefile.HeadSize, tracefile.HeadSize + 24
	piece := slices.Concat([]byte{1, 0x80, 8}, make([]byte, 1024))
	for reason, content := range map[string][]byte{
		"not a trace":                       with(0, 'C'),
		"has format 3, and this clmux":      with(8, 3),
		"has format 0, and this clmux":      with(8, 0),
		"impossible value":                  with(12, 3),
		"ends before its first record":      good[:5000],
		"it should go on to byte":           good[:len(good)-1],
		"byte 528384: no chunk begins here": with(chunk, 0),
		"chunk of 65536 bytes is oversized": with(chunk+4, 0, 0, 1, 0),
		"byte 528408: no record is of kind": with(first, 200),
		"data of 1025 bytes is oversized":   with(first, 0, 0, 0, 0, 0, 1, 0x81, 8),
		"record of 2060 bytes is oversized": with(first, slices.Concat([]byte{0, 0, 0, 0, 0}, piece, piece, []byte{0})...),
		"no record has a piece 15":          with(first, 0, 0, 0, 0, 0, 16, 1),
		"does not end within its chunk":     with(first, bytes.Repeat([]byte{0x80}, 20)...),
	} {
		_, err := read(content)
		assert.ErrorContains(t, err, reason)
	}
}
