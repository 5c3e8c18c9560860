//go:build linux

package windows

import (
	"debug/pe"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/tests/harness"
	"clmux/tests/wine"
)

// On amd64 Go's linker writes the unwind tables, and on ARM64 cmd/buildlib does.
func onARM64(t *testing.T, test func(t *testing.T, s *wine.Scenario)) {
	t.Helper()
	wine.On(t, []wine.Arch{wine.ARM64}, test)
}

func runUnwinder(t *testing.T, s *wine.Scenario, args ...string) harness.Result {
	t.Helper()
	return s.Run(s.CC.Program(t, "-fms-extensions", "testdata/unwind_arm64.c"), args...).Silent()
}

// listFunctions returns the arguments of unwind_arm64.c. They come from the DLL's symbols, and so not from the tables under test.
func listFunctions(t *testing.T, s *wine.Scenario) (list, endOfGo string) {
	t.Helper()
	file, err := pe.Open(s.Arch.Built(t, "OpenCL.dll"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	text := file.Section(".text")
	names := map[uint32]string{text.VirtualAddress + text.VirtualSize: "the end"}
	for _, symbol := range file.Symbols {
		if symbol.SectionNumber <= 0 || file.Sections[symbol.SectionNumber-1] != text {
			continue
		}
		address := text.VirtualAddress + symbol.Value
		names[address] = symbol.Name
		if symbol.Name == "runtime.etext" {
			endOfGo = strconv.Itoa(int(address))
		}
	}
	require.NotEmpty(t, endOfGo)
	var lines strings.Builder
	addresses := slices.Sorted(maps.Keys(names))
	for i, address := range addresses[:len(addresses)-1] {
		fmt.Fprintln(&lines, address, addresses[i+1]-address, names[address])
	}
	return wine.Path(s.Write("functions.txt", lines.String())), endOfGo
}

func TestHostCanUnwindFromEveryInstruction(t *testing.T) {
	onARM64(t, func(t *testing.T, s *wine.Scenario) {
		list, endOfGo := listFunctions(t, s)
		result := runUnwinder(t, s, "simulated", list, endOfGo)
		assert.Empty(t, result.Lines("wrong "))
		assert.Empty(t, result.Lines("unreached "))
		assert.Greater(t, result.Figure("checked"), 150_000)
		t.Log(result.Figure("checked"), "instructions")
	})
}

func TestHostCanInterruptCallsAndUnwindToItsOwnFrame(t *testing.T) {
	onARM64(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		list, endOfGo := listFunctions(t, s)
		result := runUnwinder(t, s, "interrupted", list, endOfGo)
		assert.Empty(t, result.Lines("wrong "))
		assert.Greater(t, result.Figure("stops"), 5000)
		t.Log(result.Figure("stops"), "instructions")
	})
}

func TestHostCatchesADriversStructuredException(t *testing.T) {
	onARM64(t, func(t *testing.T, s *wine.Scenario) {
		s.AddDriver(harness.OldDriver())
		for _, stage := range append([]string{harness.AtPlatforms}, harness.LaterStages...) {
			runUnwinder(t, s, "structured_exception", stage)
		}
	})
}
