//go:build linux

package main

import (
	"fmt"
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

// llvm-readobj decodes the tables, and the assembler encodes the instructions.
func TestWindowsOnArmGetsEachPrologueAndEpilogue(t *testing.T) {
	const check, grow = "ldr x16, [x28, 16]; cmp sp, x16; b.ls .; ", "; mov x3, x30; bl .; b ."
	const pushSmall, popSmall = "str x30, [sp, -240]!; ", "ldr x30, [sp], 240; "
	const pushLarge = "sub x20, sp, 4064; mov sp, x20; stp x29, x30, [x20, -8]; "
	framed := func(at, size uint64) row { return row{offset: 4 * at, size: size, linkSaved: true} }
	bare := func(at uint64) row { return row{offset: 4 * at} }
	manyReturns, manyScopes := []row{{}}, ""
	for i := range uint64(40) {
		manyReturns = append(manyReturns, framed(1+2*i, 240), bare(2+2*i))
		manyScopes += fmt.Sprintf(" from %d: ldr x30, [sp], #240 end", 1+2*i)
	}
	for name, c := range map[string]struct {
		code string
		rows []row
		want string
	}{
		"no frame": {"ret", []row{{}}, ""},
		"a return and a tail jump": {check + pushSmall + "bl .; " + popSmall + "ret; " + popSmall + "b ." + grow,
			[]row{{}, framed(4, 240), bare(6), framed(7, 240), bare(8)},
			"length 36 str x30, [sp, #-240]! nop nop nop end from 5: ldr x30, [sp], #240 end from 7: ldr x30, [sp], #240 end"},
		"no return": {check + pushSmall + "bl .; nop" + grow, []row{{}, framed(4, 240), bare(6)},
			"length 24 str x30, [sp, #-240]! nop nop nop end"},
		"a leaf with a frame": {pushSmall + "add sp, sp, 240; ret", []row{{}, framed(1, 240), bare(2)},
			"length 12 str x30, [sp, #-240]! end from 1: add sp, #240 end"},
		"the largest frame": {pushLarge + "ldr x30, [sp]; add sp, sp, 4064; ret",
			[]row{{}, {offset: 8, size: 4064}, framed(3, 4064), bare(5)},
			"length 24 str x30, [sp, #0] sub sp, #4064 nop end from 4: add sp, #4064 end"},
		"more returns than the header can count": {pushSmall + strings.Repeat(popSmall+"ret; ", 40), manyReturns,
			"length 324 str x30, [sp, #-240]! end" + manyScopes},
		"work after the frame is gone": {pushSmall + popSmall + "nop; ret; bl .", []row{{}, framed(1, 240), bare(2), framed(4, 240)}, "refused"},
		"a frame that grows":           {pushSmall + "sub sp, sp, 16; bl .", []row{{}, framed(1, 240), framed(2, 256)}, "refused"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, decodedPdata(t, c.code, c.rows)) })
	}
}

// decodedPdata returns what llvm-readobj reads in the tables of one function, on one line.
func decodedPdata(t *testing.T, code string, rows []row) string {
	t.Helper()
	assemble := func(source string) string {
		path := filepath.Join(t.TempDir(), "function.s")
		require.NoError(t, os.WriteFile(path, []byte(".globl anchor\nanchor: "+source), 0o644))
		output(t, harness.NeedTool(t, "llvm-mc"), "-triple=aarch64-w64-mingw32", "-filetype=obj", "-o", path+".o", path)
		return path + ".o"
	}
	o, err := readObject(assemble(code + "\n"))
	require.NoError(t, err)
	tables := &unwindTables{anchor: symbol{name: "anchor"}}
	if err := tables.writeARM64Pdata(o, &frames{functions: []frame{{length: uint64(len(o.text.data)), rows: rows}}}); err != nil {
		require.ErrorContains(t, err, "is not known")
		return "refused"
	}
	listing := output(t, harness.NeedTool(t, "llvm-readobj"), "--unwind", assemble(code+"\n"+tables.String()))
	var parts []string
	for _, match := range regexp.MustCompile(`FunctionLength: (\d+)|StartOffset: (\d+)|; (.*)`).FindAllStringSubmatch(listing, -1) {
		switch {
		case match[1] != "":
			parts = append(parts, "length "+match[1])
		case match[2] != "":
			parts = append(parts, "from "+match[2]+":")
		default:
			parts = append(parts, match[3])
		}
	}
	return strings.Join(parts, " ")
}
