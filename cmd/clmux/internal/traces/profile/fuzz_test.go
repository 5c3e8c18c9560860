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

const fieldsSize = 128

// eachSeed calls use with the header's fields and the only chunk of each stored trace. A whole file is nearly all
// zeros, so a fuzzer would waste most of its mutations on it.
func eachSeed(t testing.TB, use func(header, records []byte)) {
	paths, err := filepath.Glob("testdata/format-1/*.gz")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content := stored(t, path)
		for buffer := range slices.Chunk(content[tracefile.HeaderSize:tracefile.HeadSize], tracefile.BufferSize) {
			if length := binary.LittleEndian.Uint32(buffer[4:]); length > 0 {
				use(content[:fieldsSize], buffer[:tracefile.ChunkHeaderSize+int(length)])
			}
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
	eachSeed(f, func(header, chunks []byte) { f.Add(header, chunks) })
	f.Fuzz(checkAnyFile)
}

func TestDamageAnywhere(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	eachSeed(t, func(header, chunks []byte) {
		for range 150 {
			damaged := slices.Concat(header, chunks)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			}
			checkAnyFile(t, damaged[:fieldsSize], damaged[fieldsSize:])
		}
	})
}
