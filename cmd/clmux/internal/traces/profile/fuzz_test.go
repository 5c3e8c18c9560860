package profile_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/cmd/clmux/internal/shared/ui"
	"clmux/cmd/clmux/internal/traces/profile"
	"clmux/cmd/clmux/internal/traces/timeline"
	"clmux/internal/tracefile"
)

// stored returns a trace that a released version recorded, from a program in tests/trace/testdata on PoCL. These files
// never change.
func stored(t testing.TB, path string) []byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	require.NoError(t, err)
	content, err := io.ReadAll(reader)
	require.NoError(t, err)
	return content
}

func TestTracesOfFormat1OpenWhole(t *testing.T) {
	clean, err := profile.FromBytes(stored(t, "testdata/format-1/clean.cltrace.gz"))
	require.NoError(t, err)
	assert.True(t, clean.Healthy())
	assert.EqualValues(t, 43, clean.Processes[0].Calls)
	assert.EqualValues(t, 10, clean.Devices[0].Commands)
	assert.Equal(t, []string{"slow", "quick"}, []string(clean.Builds[0].Kernels))

	failures, err := profile.FromBytes(stored(t, "testdata/format-1/failures.cltrace.gz"))
	require.NoError(t, err)
	require.Len(t, failures.Failures, 9)
	assert.Contains(t, failures.Failures[0].Message, "kernel slow, global size 4096 x 4, local size 4096 x 2; a group has 8192 work-items")
}

func TestTracesOfFormat2OpenWhole(t *testing.T) {
	for name, wanted := range map[string][]string{
		"clean":                    {"43 calls", "On Portable Computing Language, driver 3.1", "Peak device memory: 16 KiB", "No call failed"},
		"failures":                 {"a group has 8192 work-items", "1 | kernel void k(void) { undeclared_name = 1; }"},
		"other_objects":            {"1 image of 2 KiB"},
		"use_after_release":        {"released memory object as argument 0 of kernel quick"},
		"wrong_size":               {"argument 1 (float scale) of kernel k, given as 8 B; its type has 4 B"},
		"host_pointer_as_argument": {"Calls that never returned", "which is not a memory object"},
		"falls_back":               {"the platform has no device of type CL_DEVICE_TYPE_ACCELERATOR", "No other call failed"},
		"namesakes":                {"of program "},
	} {
		report, err := profile.FromBytes(stored(t, "testdata/format-2/"+name+".cltrace.gz"))
		require.NoError(t, err)
		report.ShowsAll = true
		for _, want := range wanted {
			assert.Contains(t, summary(report), want, name)
		}
	}
}

func TestNoStoredTraceHasARace(t *testing.T) {
	paths, err := filepath.Glob("testdata/format-*/*.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		report, err := profile.FromBytes(stored(t, path))
		require.NoError(t, err)
		assert.Empty(t, messages(slices.Concat(report.Races, report.Mappings, report.PossibleRaces)), path)
	}
}

const fieldsSize = 128

// eachSeed calls use with the header's fields and the only chunk of each stored trace. A whole file is nearly all
// zeros, so a fuzzer would waste most of its mutations on it.
func eachSeed(t testing.TB, use func(header, records []byte)) {
	paths, err := filepath.Glob("testdata/format-*/*.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		eachChunk(stored(t, path), use)
	}
}

func eachChunk(content []byte, use func(header, records []byte)) {
	for buffer := range slices.Chunk(content[tracefile.HeaderSize:tracefile.HeadSize], tracefile.BufferSize) {
		if length := binary.LittleEndian.Uint32(buffer[4:]); length > 0 {
			use(content[:fieldsSize], buffer[:tracefile.ChunkHeaderSize+int(length)])
		}
	}
}

// checkAnyFile requires that every output is well formed, whatever the file holds.
func checkAnyFile(t *testing.T, header, chunks []byte) {
	content := append(make([]byte, tracefile.HeadSize), chunks...)
	copy(content, header)
	var text, lines, events bytes.Buffer
	textOut, linesOut := bufio.NewWriter(&text), bufio.NewWriter(&lines)
	writer := timeline.New(&events, profile.Earliest(nil))
	report, err := profile.FromBytes(content, &profile.CallText{Out: textOut}, &profile.CallJSON{Out: linesOut}, writer)
	if err != nil {
		return
	}
	report.Print(ui.NewPrinter(textOut))
	report.ShowsAll = true
	report.IncludeLogs()
	report.Print(ui.NewPrinter(textOut))
	require.NoError(t, writer.Close())
	require.NoError(t, textOut.Flush())
	require.NoError(t, linesOut.Flush())
	require.True(t, json.Valid(events.Bytes()), events.String())
	require.False(t, bytes.ContainsAny(text.Bytes(), "\x1b\r\x00"))
	for line := range bytes.Lines(lines.Bytes()) {
		require.True(t, json.Valid(line), line)
	}
	_, err = json.Marshal(report)
	require.NoError(t, err)
}

func FuzzReport(f *testing.F) {
	add := func(header, chunks []byte) { f.Add(header, chunks) }
	eachSeed(f, add)
	for _, c := range causeCases {
		w := newWorld()
		c.mistake(w)
		eachChunk(w.Bytes(), add)
	}
	for _, c := range queryCases {
		w, _ := gatedWorld(unorderedQueue)
		c.ask(w)
		eachChunk(w.Bytes(), add)
	}
	for _, cases := range raceCases {
		for _, run := range cases {
			w := racingWorld()
			run(w)
			eachChunk(w.Bytes(), add)
		}
	}
	f.Fuzz(checkAnyFile)
}

func TestDamageAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	eachSeed(t, func(header, chunks []byte) {
		for range 50 {
			damaged := slices.Concat(header, chunks)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			}
			checkAnyFile(t, damaged[:fieldsSize], damaged[fieldsSize:])
		}
	})
}
