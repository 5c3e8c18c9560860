//go:build linux

package tool_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"clmux/internal/peimage/petest"
)

var (
	peKinds       = []string{"amd64", "arm64", "arm64ec", "arm64x"}
	usesOpenCL    = petest.Half{Library: "OpenCL.dll", Imports: []string{"clFinish"}}
	exportsOpenCL = petest.Half{Exports: []string{"clFinish"}}
)

func (s scenario) writeImage(name, kind string, half petest.Half) string {
	return s.Write(name, string(petest.Image{Kind: kind, Half: half, X64Half: half}.Bytes()))
}

func TestCheckKnowsWhichDLLEachProgramLoads(t *testing.T) {
	for _, c := range []struct {
		ntdll, program, needs string
		loads                 []string
	}{
		{"arm64x", "arm64", "arm64", []string{"arm64", "arm64x"}},
		{"arm64x", "arm64x", "arm64", []string{"arm64", "arm64x"}},
		{"arm64x", "arm64ec", "amd64", []string{"amd64", "arm64ec", "arm64x"}},
		{"arm64x", "amd64", "amd64", []string{"amd64", "arm64ec", "arm64x"}},
		{"amd64", "amd64", "amd64", []string{"amd64"}},
	} {
		t.Run(c.program+" on "+c.ntdll, func(t *testing.T) {
			s := newScenario(t)
			s.writeImage("windows/system32/ntdll.dll", c.ntdll, petest.Half{})
			program := s.writeImage("app/app.exe", c.program, usesOpenCL)
			assert.Regexp(t, `\(PE, `+c.program+`\)\n +needs +an OpenCL.dll for `+c.needs, s.clmux("check", program).Stdout)
			for _, kind := range peKinds {
				library := s.writeImage("windows/system32/OpenCL.dll", kind, exportsOpenCL)
				r := s.report("check", program)
				require.Len(t, r.Uses, 1)
				assert.Equal(t, []string{c.needs, hybrid(c.program)}, []string{r.Architecture, r.Hybrid})
				if slices.Contains(c.loads, kind) {
					assert.Empty(t, r.Findings, kind)
					assert.Equal(t, []string{library, hybrid(kind)}, []string{r.Uses[0].Library, r.Uses[0].Hybrid})
					continue
				}
				f := r.finding("wrong_architecture")
				assert.Equal(t, "The program is for "+c.program+", and "+library+" is for "+kind+".", f.Message)
				caution := map[string]string{"arm64x": " (not in System32, which serves both ARM64 and x64 programs)"}[c.ntdll]
				assert.Equal(t, "Put an OpenCL.dll for "+c.needs+" beside the program"+caution+".", f.Fix)
			}
		})
	}
}

func hybrid(kind string) string { return map[string]string{"arm64ec": kind, "arm64x": kind}[kind] }

func TestCheckReadsTheProgramsHalfOfARM64X(t *testing.T) {
	s := newScenario(t)
	s.Write("app/OpenCL.dll", string(petest.Image{Kind: "arm64x", Half: exportsOpenCL}.Bytes()))
	s.Write("app/middle.dll", string(petest.Image{Kind: "arm64x", X64Half: usesOpenCL}.Bytes()))
	usesMiddle := petest.Half{Library: "middle.dll"}

	assert.Empty(t, s.report("check", s.writeImage("app/native.exe", "arm64", usesOpenCL)).Findings)
	assert.Empty(t, s.report("check", s.writeImage("app/indirect.exe", "arm64", usesMiddle)).faults())
	r := s.report("check", s.writeImage("app/emulated.exe", "amd64", usesMiddle))
	assert.Equal(t, []string{"error missing_symbol"}, r.faults())
	assert.Contains(t, r.finding("missing_symbol").Message, "lacks clFinish, which middle.dll imports")
}

func TestCheckDoesNotSearchX64WindowsForAnArmProgram(t *testing.T) {
	s := newScenario(t)
	s.writeImage("windows/system32/ntdll.dll", "amd64", petest.Half{})
	s.writeImage("windows/system32/OpenCL.dll", "amd64", exportsOpenCL)
	for _, kind := range []string{"arm64", "arm64ec"} {
		program := s.writeImage(kind+"/app.exe", kind, usesOpenCL)
		assert.Contains(t, s.report("check", program).finding("library_unknown").Message, "no folder of Windows on Arm")
		s.writeImage(kind+"/OpenCL.dll", "arm64x", exportsOpenCL)
		assert.Empty(t, s.report("check", program).Findings)
	}
}
