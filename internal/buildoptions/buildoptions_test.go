package buildoptions

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"clmux/internal/cl"
)

func TestAnAddedOptionReplacesItsNamesake(t *testing.T) {
	for _, c := range []struct{ given, added, want string }{
		{"", "-w", "-w"},
		{"-cl-std=CL2.0\t-w\n-cl-std=CL3.0", "-cl-std=CL1.2", "-w -cl-std=CL1.2"},
		{"-D A=1 -DAB=2 -DA(x)=x -UA -DB", "-DA=3", "-DAB=2 -DB -DA=3"},
		{`-D "A=1 2" -DB`, "-D A", "-DB -D A"},
		{`-I "a b" -Ic`, "-I c -I d", `-I "a b" -I c -I d`},
		{`-DT="a -cl-std=CL2.0 \" -DB" -DB`, "-DB -cl-std=CL1.2", `-DT="a -cl-std=CL2.0 \" -DB" -DB -cl-std=CL1.2`},
		{"-cl-nv-maxrregcount=32 -cl-nv-verbose", "-cl-nv-maxrregcount=64", "-cl-nv-verbose -cl-nv-maxrregcount=64"},
		{"-include a.h -mllvm -a=1 -mllvm -b", "-include b.h -mllvm -a=2", "-include a.h -mllvm -b -include b.h -mllvm -a=2"},
		{"-vendor a", "-vendor a", "-vendor a -vendor a"},
		{"- -D ", "-w", "- -D -w"},
	} {
		got := string(AppendMerged(nil, c.given, c.added))
		assert.Equal(t, c.want, got)
		assert.LessOrEqual(t, len(got), len(c.given)+len(c.added)+1)
	}
}

func TestTheLastStandardCounts(t *testing.T) {
	for options, want := range map[string]cl.Version{
		"-cl-std=CL1.2 -cl-std=CL3.0": cl.Version30, "-w -cl-std=CL2.0": cl.Version20, "-cl-std=CL3.0 -cl-std=CLC++": 0, "-cl-std=CL3.0x": 0,
	} {
		version, isGiven := Standard(options)
		assert.True(t, isGiven, options)
		assert.Equal(t, want, version, options)
	}
	for _, options := range []string{"", `-DX="a -cl-std=CL3.0"`, "-I -cl-std=CL3.0"} {
		_, isGiven := Standard(options)
		assert.False(t, isGiven, options)
	}
}
