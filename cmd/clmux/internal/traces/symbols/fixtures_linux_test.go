package symbols

import (
	"debug/elf"
	"debug/pe"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
)

const (
	mingw64 = "x86_64-w64-mingw32-"
	mingw32 = "i686-w64-mingw32-"
)

func run(t *testing.T, tool string, args ...string) string {
	t.Helper()
	return output(t, harness.NeedTool(t, tool), args...)
}

// fixture is a built file, with the offset that each callee returns to.
type fixture struct {
	path, prefix string // prefix is the cross-toolchain prefix of objdump and objcopy.
	offsets      map[string]uint64
}

func compile(t *testing.T, source, command string) string {
	words, path := strings.Fields(command), filepath.Join(t.TempDir(), "program.exe")
	run(t, words[0], slices.Concat([]string{"-O2", "-fno-exceptions"}, words[1:], []string{"-o", path, source, "-xc", "testdata/callees.c"})...)
	return path
}

var callInstruction = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\t([0-9a-f ]+)\t(?:call|bl|jal)\w*\s.*<_?(from_[a-z]+)(?:@plt)?>`)

// build compiles a fixture. It finds the return addresses in the disassembly, so it works for targets that cannot run
// here.
func build(t *testing.T, source, command string) fixture {
	f := fixture{path: compile(t, source, command), offsets: map[string]uint64{}}
	compiler := strings.Fields(command)[0]
	f.prefix = compiler[:strings.LastIndex(compiler, "-")+1]
	if _, target, isCross := strings.Cut(command, "--target="); isCross {
		f.prefix = strings.Fields(target)[0] + "-"
	}
	for _, call := range callInstruction.FindAllStringSubmatch(run(t, f.prefix+"objdump", "-d", f.path), -1) {
		address, err := strconv.ParseUint(call[1], 16, 64)
		require.NoError(t, err)
		f.offsets[call[3]] = offsetOf(t, f.path, address) + uint64(len(strings.ReplaceAll(call[2], " ", ""))/2)
	}
	require.Len(t, f.offsets, 4)
	return f
}

func offsetOf(t *testing.T, path string, address uint64) uint64 {
	if f, err := elf.Open(path); err == nil {
		defer f.Close()
		text := f.Section(".text")
		if f.Machine == elf.EM_ARM {
			address++ // Thumb
		}
		return address - text.Addr + text.Offset
	}
	f, err := pe.Open(path)
	require.NoError(t, err)
	defer f.Close()
	if header, ok := f.OptionalHeader.(*pe.OptionalHeader32); ok {
		return address - uint64(header.ImageBase)
	}
	return address - f.OptionalHeader.(*pe.OptionalHeader64).ImageBase
}

// objcopy returns a changed copy.
func (f fixture) objcopy(t *testing.T, args ...string) fixture {
	original := f.path
	f.path = filepath.Join(t.TempDir(), "copy")
	run(t, f.prefix+"objcopy", append(args, original, f.path)...)
	return f
}

// lookUpCalls returns what find gives for the return address of each call, by callee.
func lookUpCalls[T any](t *testing.T, f fixture, find func(*Table, uint64) T) map[string]T {
	table, err := Open(f.path)
	require.NoError(t, err)
	found := map[string]T{}
	for callee, offset := range f.offsets {
		found[callee] = find(table, offset)
	}
	require.NoError(t, table.Close())
	return found
}

func (f fixture) places(t *testing.T) map[string]Place { return lookUpCalls(t, f, (*Table).Caller) }

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func write(t *testing.T, path string, content []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, content, 0o644))
}

// at returns the location of the line in testdata that contains text.
func at(t *testing.T, function, file, text string) Place {
	path, err := filepath.Abs(filepath.Join("testdata", file))
	require.NoError(t, err)
	before, _, found := strings.Cut(string(read(t, path)), text)
	require.True(t, found, text)
	return Place{function, path, 1 + strings.Count(before, "\n")}
}

func placesInC(t *testing.T) map[string]Place {
	places := map[string]Place{}
	for _, function := range []string{"inlined", "local", "exported", "ending"} {
		places["from_"+function] = at(t, function, "calls.c", "from_"+function)
	}
	return places
}

var symbolsInC = map[string]Place{
	"from_inlined": {Function: "local"}, "from_local": {Function: "local"},
	"from_exported": {Function: "exported"}, "from_ending": {Function: "ending"},
}

var nothingInC = map[string]Place{"from_inlined": {}, "from_local": {}, "from_exported": {}, "from_ending": {}}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	text, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, "%s", text)
	return string(text)
}
