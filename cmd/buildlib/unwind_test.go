//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/targets"
)

// The sizes lie on both sides of each change in the encoding, and readelf decodes the result.
func TestTheARMIndexPopsWholeFrames(t *testing.T) {
	cc := harness.NeedTool(t, targets.Named(t, "linux-arm").CC)
	sizes := []uint64{0, 4, 8, 260, 264, 516, 520, 1028, 1032, 4096}
	var all frames
	for i, size := range sizes {
		all.functions = append(all.functions, frame{start: 4 * uint64(i), rows: []row{{}, {size: size}}})
	}
	tables := &unwindTables{anchor: symbol{name: "anchor", offset: 8}}
	tables.line(".text\n.skip 8\n.globl anchor\n.hidden anchor\nanchor: .skip %d", 4*len(sizes)-8)
	tables.writeARMIndex(nil, &all)
	source, library := filepath.Join(t.TempDir(), "tables.s"), filepath.Join(t.TempDir(), "tables.so")
	require.NoError(t, os.WriteFile(source, tables.Bytes(), 0o644))
	output(t, cc, "-shared", "-nostdlib", "-Wl,-Ttext=0x1000", "-o", library, source)

	entries := strings.Split(output(t, strings.TrimSuffix(cc, "gcc")+"readelf", "--unwind", library), "\n0x")[1:]
	require.GreaterOrEqual(t, len(entries), len(sizes))
	for i, size := range sizes {
		assert.Regexp(t, "^"+strconv.FormatInt(0x1000+4*int64(i), 16)+`\b`, entries[i])
		popped := 4 * strings.Count(entries[i], "pop {r14}")
		for _, match := range regexp.MustCompile(`vsp = vsp \+ (\d+)`).FindAllStringSubmatch(entries[i], -1) {
			bytes, err := strconv.Atoi(match[1])
			require.NoError(t, err)
			popped += bytes
		}
		assert.EqualValues(t, size, popped, entries[i])
	}
}

// It takes two signals in a row to overwrite the first copy and then read it, which no black-box test can arrange.
func TestARISCVReturnAddressIsReadFromItsRegisterUntilTheSecondSave(t *testing.T) {
	const prologue = "\x23\x38\x11\xfe" + "\x41\x11" // sd ra, -16(sp); addi sp, sp, -16
	patched := func(code string) ([]row, error) {
		all := frames{functions: []frame{{rows: []row{{}, {offset: 6, size: 16, linkSaved: true}}}}}
		err := trustSecondSave(&object{text: section{data: []byte(prologue + code)}}, &all)
		return all.functions[0].rows, err
	}
	for _, save := range []string{"\x06\xe0", "\x23\x30\x11\x00"} {
		rows, err := patched(save)
		require.NoError(t, err)
		assert.Equal(t, []row{{}, {offset: 6, size: 16}, {offset: 6 + uint64(len(save)), size: 16, linkSaved: true}}, rows)
	}
	_, err := patched("\x13\x00\x00\x00") // nop
	assert.ErrorContains(t, err, "has a prologue that is not known")
}
