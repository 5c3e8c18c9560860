package symbols

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func (f fixture) stackFrames(t *testing.T) map[string]StackFrame {
	return lookUpCalls(t, f, (*Table).StackFrame)
}

func (f fixture) calleesWhoseCallerLeadsOn(t *testing.T) (callees []string) {
	for callee, frame := range f.stackFrames(t) {
		if frame.LeadsToCaller {
			callees = append(callees, callee)
		}
	}
	return callees
}

var everyCalleeOfFrames = []string{"from_hidden", "from_inlined", "from_local", "from_exported"}

func TestOnlyAFunctionWithAFramePointerLeadsToItsCaller(t *testing.T) {
	each(t, []string{
		"x86_64-linux-gnu-gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc", mingw32 + "gcc",
		"clang --target=x86_64-linux-gnu", "clang --target=i686-linux-gnu", "clang --target=aarch64-linux-gnu", "clang --target=riscv64-linux-gnu",
	}, func(t *testing.T, compiler string) {
		for flags, want := range map[string][]string{
			"-O0":                     everyCalleeOfFrames,
			"-fno-omit-frame-pointer": everyCalleeOfFrames,
			"-fomit-frame-pointer":    {"from_exported"},
		} {
			f := build(t, "testdata/frames.c", compiler+" -fasynchronous-unwind-tables "+flags)
			assert.ElementsMatch(t, want, f.calleesWhoseCallerLeadsOn(t), flags)
		}
	})
}

func TestWithoutAnUnwindTableNoFunctionLeadsToItsCaller(t *testing.T) {
	t.Parallel()
	assert.Empty(t, build(t, "testdata/frames.c", "gcc -O0 -fno-asynchronous-unwind-tables -fno-unwind-tables").calleesWhoseCallerLeadsOn(t))
}

func TestOn64BitWindowsEveryFunctionLeadsToItsCaller(t *testing.T) {
	t.Parallel()
	assert.ElementsMatch(t, everyCalleeOfFrames, build(t, "testdata/frames.c", mingw64+"gcc").calleesWhoseCallerLeadsOn(t))
}

func TestWhoseCodeAFrameIs(t *testing.T) {
	t.Parallel()
	header, users, neither := StackFrame{IsHeader: true, LeadsToCaller: true}, StackFrame{IsUsers: true, LeadsToCaller: true}, StackFrame{LeadsToCaller: true}
	f := build(t, "testdata/calls.cpp", "g++ -g -O0")
	assert.Equal(t, map[string]StackFrame{"from_bindings": users, "from_callback": users, "from_outlined": header, "from_hidden": users}, f.stackFrames(t))
	assert.Equal(t, neither, f.objcopy(t, "--strip-debug").stackFrames(t)["from_hidden"])
	assert.Equal(t, neither, build(t, "testdata/calls.c", "gcc -g -O0").stackFrames(t)["from_local"])
}
